// Package size works out how large a VM will be.
package size

import (
	"fmt"
	"strconv"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

// Size is the CPU and memory of a VM.
type Size struct {
	CPUs      int64
	MemoryMiB int64
}

// Of takes from a machine's details each figure that a custom offering leaves open.
func Of(offering cloud.ServiceOffering, details map[string]string) (Size, error) {
	figure := func(fixed int64, key string) (int64, error) {
		if fixed > 0 {
			return fixed, nil
		}
		// CloudStack reads both figures as 32-bit integers.
		value, err := strconv.ParseInt(details[key], 10, 32)
		if err != nil || value <= 0 {
			return 0, fmt.Errorf("service offering %q is custom, so details.%s must be a positive whole number, not %q", offering.Name, key, details[key])
		}
		return value, nil
	}
	cpus, err := figure(int64(offering.CPUs), "cpuNumber")
	if err != nil {
		return Size{}, err
	}
	memory, err := figure(offering.MemoryMiB, "memory")
	if err != nil {
		return Size{}, err
	}
	return Size{CPUs: cpus, MemoryMiB: memory}, nil
}
