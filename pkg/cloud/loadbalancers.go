package cloud

import "context"

// LoadBalancerRule spreads a public TCP port over VMs, round-robin.
type LoadBalancerRule struct {
	ID          string
	Name        string
	Description string
	PublicIPID  string
	NetworkID   string
	PublicPort  int
	PrivatePort int
	Tags        map[string]string
}

// LoadBalancers manages load balancer rules and their members.
type LoadBalancers interface {
	// LoadBalancerRules is empty if the address is absent.
	LoadBalancerRules(ctx context.Context, publicIPID string) ([]LoadBalancerRule, error)
	// CreateLoadBalancerRule ignores the ID and the tags, and opens no firewall port.
	CreateLoadBalancerRule(ctx context.Context, rule LoadBalancerRule) (id string, job JobID, err error)
	DeleteLoadBalancerRule(ctx context.Context, id string) (JobID, error)
	// LoadBalancerMembers gives VM IDs, leaving out those that are Destroyed, Expunging, Error or Unknown.
	LoadBalancerMembers(ctx context.Context, ruleID string) ([]string, error)
	// AddLoadBalancerMembers's job fails as a whole if one VM is destroyed or already a member.
	AddLoadBalancerMembers(ctx context.Context, ruleID string, instanceIDs []string) (JobID, error)
	RemoveLoadBalancerMembers(ctx context.Context, ruleID string, instanceIDs []string) (JobID, error)
}
