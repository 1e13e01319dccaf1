// Package cloud puts CloudStack behind small interfaces of plain values, contexts and typed errors.
// No call waits for an asynchronous job: it returns a JobID for Jobs to look at later.
// A call or job that deletes something which is already gone gives ErrNotFound.
package cloud

import "context"

// Connector hands out clients. It is safe for concurrent use and cheap to call on every reconcile.
type Connector interface {
	// Connect returns a client that acts as the given owner.
	Connect(ctx context.Context, credentials Credentials, owner Owner) (Client, error)
}

// Client is CloudStack as seen by one account, inside one project or none.
type Client interface {
	// Identity says whose resources the client sees.
	Identity() Identity

	Catalog
	Instances
	Volumes
	AffinityGroups
	Tags
	Jobs

	Inventory
	Networks
	VPCs
	PublicIPs
	LoadBalancers
	Firewalls
	KubernetesClusters
}

// Owner names whom to act as. The zero value is the account of the keys themselves.
type Owner struct {
	Account string
	// Domain is a path; the leading ROOT/ is optional.
	Domain  string
	Project string
}

// Identity is a resolved Owner. A resource outside it lists as absent, so only a read made
// under the identity that owns a resource can prove that it is gone.
type Identity struct {
	// Endpoint is the API URL.
	Endpoint  string
	AccountID string
	// ProjectID is empty outside a project.
	ProjectID string
}

// JobID names an asynchronous job.
type JobID string

// Job is what is known of an asynchronous job.
type Job struct {
	Done bool
	// Err is the classified failure of a finished job.
	Err error
}

// Jobs reads asynchronous jobs.
type Jobs interface {
	// Job gives ErrNotFound once the server has forgotten the job.
	Job(ctx context.Context, id JobID) (Job, error)
}

// ResourceType is a kind of resource that can be tagged.
type ResourceType string

// The kinds of resource that the provider tags.
const (
	ResourceInstance     ResourceType = "UserVm"
	ResourceVolume       ResourceType = "Volume"
	ResourceNetwork      ResourceType = "Network"
	ResourceVPC          ResourceType = "Vpc"
	ResourcePublicIP     ResourceType = "PublicIpAddress"
	ResourceLoadBalancer ResourceType = "LoadBalancer"
	// ResourceFirewallRule covers ingress, egress and routing rules.
	ResourceFirewallRule ResourceType = "FirewallRule"
	// ResourceACLRule is an item of an ACL list; the list itself cannot be tagged.
	ResourceACLRule ResourceType = "NetworkACL"
)

// Tags labels resources.
type Tags interface {
	// Tag adds the tags to every resource. The job fails as a whole if one already has one of the keys.
	Tag(ctx context.Context, kind ResourceType, ids []string, tags map[string]string) (JobID, error)
	// Untag removes the keys, of which there must be at least one.
	Untag(ctx context.Context, kind ResourceType, id string, keys []string) (JobID, error)
}
