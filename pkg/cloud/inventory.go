package cloud

import "context"

// Kind is a sort of resource that a manifest can name.
type Kind string

// The kinds whose names can be listed.
const (
	KindZone            Kind = "zone"
	KindNetwork         Kind = "network"
	KindVPC             Kind = "VPC"
	KindServiceOffering Kind = "service offering"
	KindDiskOffering    Kind = "disk offering"
	KindNetworkOffering Kind = "network offering"
	KindVPCOffering     Kind = "VPC offering"
	KindTemplate        Kind = "template"
	KindKeyPair         Kind = "SSH key pair"
	KindAffinityGroup   Kind = "affinity group"
)

// Resource is something whose use CloudStack limits.
type Resource string

// The limited resources that a cluster uses.
const (
	LimitInstances  Resource = "VMs"
	LimitCPUs       Resource = "CPUs"
	LimitMemoryMiB  Resource = "MiB of memory"
	LimitVolumes    Resource = "volumes"
	LimitStorageGiB Resource = "GiB of primary storage"
	LimitPublicIPs  Resource = "public addresses"
	LimitNetworks   Resource = "networks"
	LimitVPCs       Resource = "VPCs"
)

// Limit is a quota. Available is negative if the quota was lowered below what is in use.
type Limit struct {
	Max       int64
	Available int64
}

// Inventory tells what an identity could use, for checks ahead of time. Nothing here is cached.
type Inventory interface {
	// Names lists the distinct names of a kind, sorted, from which to suggest one after a miss.
	// Zones, key pairs and affinity groups ignore the zone.
	Names(ctx context.Context, kind Kind, zoneID string) ([]string, error)
	// Limits gives the quotas of the project, or else the account. Unlimited resources are left out.
	Limits(ctx context.Context) (map[Resource]Limit, error)
}
