package cloud

import "context"

// Ref names a resource. The ID wins; a name beside it must match.
type Ref struct {
	ID   string
	Name string
}

// Zone is an availability zone.
type Zone struct {
	ID   string
	Name string
}

// NetworkOffering is a set of network services.
type NetworkOffering struct {
	ID     string
	Name   string
	ForVPC bool
	// Routed offerings give networks without NAT.
	Routed bool
	// EgressAllowed is the default policy; under it, egress rules block what they match.
	EgressAllowed bool
	Services      []Service
}

// VPCOffering is a set of VPC services.
type VPCOffering struct {
	ID   string
	Name string
}

// ServiceOffering is a VM size. A custom offering leaves some of its figures zero.
type ServiceOffering struct {
	ID        string
	Name      string
	Custom    bool
	CPUs      int
	MemoryMiB int64
}

// DiskOffering is a data disk size.
type DiskOffering struct {
	ID      string
	Name    string
	Custom  bool
	SizeGiB int64
}

// Template is a VM image.
type Template struct {
	ID   string
	Name string
	// Arch is CloudStack's name for the architecture; empty before 4.20.
	Arch   string
	OSType string
}

// KeyPair is an SSH public key.
type KeyPair struct {
	Name        string
	Fingerprint string
}

// Catalog resolves names exactly. Hits are cached for a short time; misses and errors are not.
type Catalog interface {
	Zone(ctx context.Context, ref Ref) (Zone, error)
	Network(ctx context.Context, zoneID string, ref Ref) (Network, error)
	ServiceOffering(ctx context.Context, zoneID string, ref Ref) (ServiceOffering, error)
	DiskOffering(ctx context.Context, zoneID string, ref Ref) (DiskOffering, error)
	NetworkOffering(ctx context.Context, zoneID string, ref Ref) (NetworkOffering, error)
	VPCOffering(ctx context.Context, zoneID string, ref Ref) (VPCOffering, error)
	// Template prefers the caller's own among templates of one name, and refuses one that is not ready.
	Template(ctx context.Context, zoneID string, ref Ref) (Template, error)
	KeyPair(ctx context.Context, name string) (KeyPair, error)
}
