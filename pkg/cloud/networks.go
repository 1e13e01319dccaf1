package cloud

import "context"

// NetworkType is CloudStack's guest type. A VPC tier and a routed network are both Isolated.
type NetworkType string

// The types of guest network.
const (
	NetworkShared   NetworkType = "Shared"
	NetworkIsolated NetworkType = "Isolated"
	NetworkL2       NetworkType = "L2"
)

// Service is something that a network provides.
type Service string

// The services that the provider relies on.
const (
	ServiceLoadBalancer Service = "Lb"
	ServiceFirewall     Service = "Firewall"
	ServiceSourceNAT    Service = "SourceNat"
	ServiceACL          Service = "NetworkACL"
	ServiceUserData     Service = "UserData"
)

// Network is a guest network.
type Network struct {
	ID          string
	Name        string
	DisplayText string
	ZoneID      string
	Type        NetworkType
	OfferingID  string
	CIDR        string
	Gateway     string
	Netmask     string
	Domain      string
	// VPCID is set for a tier, and ACLID if the tier has an ACL list.
	VPCID string
	ACLID string
	// RoutingMode is Static or Dynamic for a routed network, and otherwise empty.
	RoutingMode string
	// EgressAllowed is the default policy; under it, egress rules block what they match.
	EgressAllowed bool
	Services      []Service
	Tags          map[string]string
}

// NewNetwork describes an isolated network, or with VPCID a tier.
type NewNetwork struct {
	Name        string
	DisplayText string
	ZoneID      string
	OfferingID  string
	Gateway     string
	Netmask     string
	Domain      string
	RoutingMode string
	VPCID       string
	ACLID       string
}

// Networks manages guest networks. Nothing here is cached.
type Networks interface {
	// NetworkByID gives ErrNotFound for a network that is absent.
	NetworkByID(ctx context.Context, id string) (Network, error)
	// NetworksByName lists the networks of a zone with exactly this name.
	NetworksByName(ctx context.Context, zoneID, name string) ([]Network, error)
	// Tiers lists the networks of a VPC.
	Tiers(ctx context.Context, vpcID string) ([]Network, error)
	// CreateNetwork accepts a name that is already in use.
	CreateNetwork(ctx context.Context, network NewNetwork) (Network, error)
	// DeleteNetwork's job fails, without a reason, while any VM on the network is not expunged.
	DeleteNetwork(ctx context.Context, id string) (JobID, error)
	// NetworkInstances lists the VMs on a network, with Destroyed ones if the account may see them.
	NetworkInstances(ctx context.Context, networkID string) ([]Instance, error)
}
