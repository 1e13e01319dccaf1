package cloud

import "context"

// VPC is a set of tiers behind one router.
type VPC struct {
	ID          string
	Name        string
	DisplayText string
	ZoneID      string
	CIDR        string
	OfferingID  string
	Tags        map[string]string
}

// NewVPC describes a VPC to create and start.
type NewVPC struct {
	Name        string
	DisplayText string
	ZoneID      string
	CIDR        string
	OfferingID  string
	Domain      string
}

// ACL is a list of rules that tiers can share. It cannot be tagged.
type ACL struct {
	ID          string
	Name        string
	Description string
	// VPCID is empty for a list that every VPC may use, such as default_allow.
	VPCID string
}

// ACLRule is an item of an ACL list.
type ACLRule struct {
	ID    string
	ACLID string
	// Number orders the rules; zero lets CloudStack choose.
	Number int
	Deny   bool
	Traffic
	Tags map[string]string
}

// VPCs manages VPCs and their ACL lists. Nothing here is cached.
type VPCs interface {
	// VPCByID gives ErrNotFound for a VPC that is absent.
	VPCByID(ctx context.Context, id string) (VPC, error)
	// VPCsByName lists the VPCs of a zone with exactly this name.
	VPCsByName(ctx context.Context, zoneID, name string) ([]VPC, error)
	// CreateVPC accepts a name that is already in use.
	CreateVPC(ctx context.Context, vpc NewVPC) (id string, job JobID, err error)
	DeleteVPC(ctx context.Context, id string) (JobID, error)

	// ACLs lists the ACL lists that a VPC's tiers can use.
	ACLs(ctx context.Context, vpcID string) ([]ACL, error)
	// CreateACL ignores the ID.
	CreateACL(ctx context.Context, acl ACL) (id string, job JobID, err error)
	DeleteACL(ctx context.Context, id string) (JobID, error)
	// ReplaceACL makes a tier use the list.
	ReplaceACL(ctx context.Context, networkID, aclID string) (JobID, error)
	ACLRules(ctx context.Context, aclID string) ([]ACLRule, error)
	// CreateACLRule ignores the ID and the tags.
	CreateACLRule(ctx context.Context, rule ACLRule) (id string, job JobID, err error)
	DeleteACLRule(ctx context.Context, id string) (JobID, error)
}
