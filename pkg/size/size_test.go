package size

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

func TestOf(t *testing.T) {
	g := NewWithT(t)
	custom, details := cloud.ServiceOffering{Custom: true}, map[string]string{"cpuNumber": "6", "memory": "1536"}
	g.Expect(Of(custom, details)).To(Equal(Size{CPUs: 6, MemoryMiB: 1536}))
	g.Expect(Of(cloud.ServiceOffering{CPUs: 2, MemoryMiB: 2048}, details)).To(Equal(Size{CPUs: 2, MemoryMiB: 2048}))
	g.Expect(Of(cloud.ServiceOffering{Custom: true, CPUs: 2}, details)).To(Equal(Size{CPUs: 2, MemoryMiB: 1536}))

	for _, memory := range []string{"", "0", "-1", "4Gi", "1.5", "4294967296"} {
		_, err := Of(custom, map[string]string{"cpuNumber": "6", "memory": memory})
		g.Expect(err).To(MatchError(ContainSubstring("details.memory")), memory)
	}
	_, err := Of(custom, map[string]string{"cpunumber": "6", "memory": "1536"})
	g.Expect(err).To(MatchError(ContainSubstring("details.cpuNumber")), "CloudStack's keys are case-sensitive")
}
