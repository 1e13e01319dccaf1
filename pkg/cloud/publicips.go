package cloud

import "context"

// PublicIP is a public address.
type PublicIP struct {
	ID      string
	Address string
	ZoneID  string
	// Allocated is false for an address that is free to associate.
	Allocated bool
	// NetworkID is the guest network that it serves; in a VPC, empty until it has a rule.
	NetworkID string
	VPCID     string
	// SourceNAT addresses go with their network or VPC and cannot be disassociated.
	SourceNAT bool
	StaticNAT bool
	Tags      map[string]string
}

// PublicIPFilter selects addresses by every field that is set.
type PublicIPFilter struct {
	ID        string
	Address   string
	ZoneID    string
	NetworkID string
	VPCID     string
	// IncludeFree adds the addresses that nobody has allocated.
	IncludeFree bool
}

// NewPublicIP asks for an address for either a network or a VPC.
type NewPublicIP struct {
	NetworkID string
	VPCID     string
	// Address may be empty, for CloudStack to choose.
	Address string
}

// PublicIPs manages public addresses.
type PublicIPs interface {
	// PublicIPs is empty if the filter names an address, network or VPC that is absent.
	PublicIPs(ctx context.Context, filter PublicIPFilter) ([]PublicIP, error)
	// AssociateIP allocates another address on every call.
	AssociateIP(ctx context.Context, ip NewPublicIP) (id string, job JobID, err error)
	// DisassociateIP also deletes the address's rules.
	DisassociateIP(ctx context.Context, id string) (JobID, error)
}
