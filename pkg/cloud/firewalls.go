package cloud

import "context"

// Protocol is an IP protocol, in lower case.
type Protocol string

// The protocols of a rule.
const (
	ProtocolTCP  Protocol = "tcp"
	ProtocolUDP  Protocol = "udp"
	ProtocolICMP Protocol = "icmp"
	ProtocolAll  Protocol = "all"
)

// Traffic is what a firewall or ACL rule matches. An ICMP rule is created for every type and code.
type Traffic struct {
	// Egress is implied by the kind of an ingress or egress firewall rule.
	Egress   bool
	Protocol Protocol
	// StartPort and EndPort are zero for every port.
	StartPort int
	EndPort   int
	// CIDRs left empty become 0.0.0.0/0, or the network's own CIDR in an egress firewall rule.
	CIDRs []string
}

// FirewallKind says what a firewall rule is attached to.
type FirewallKind string

// The kinds of firewall rule.
const (
	// FirewallIngress rules belong to a public address.
	FirewallIngress FirewallKind = "ingress"
	// FirewallEgress rules belong to an isolated network.
	FirewallEgress FirewallKind = "egress"
	// FirewallRouting rules belong to a routed network and go either way.
	FirewallRouting FirewallKind = "routing"
)

// FirewallRule lets traffic through.
type FirewallRule struct {
	ID string
	Traffic
	Tags map[string]string
}

// Firewalls manages firewall rules. The parent is a public address for ingress rules, and otherwise a network.
type Firewalls interface {
	// FirewallRules is empty if the parent is absent.
	FirewallRules(ctx context.Context, kind FirewallKind, parentID string) ([]FirewallRule, error)
	// CreateFirewallRule gives ErrConflict for a rule that overlaps another, identical or not.
	CreateFirewallRule(ctx context.Context, kind FirewallKind, parentID string, traffic Traffic) (id string, job JobID, err error)
	DeleteFirewallRule(ctx context.Context, kind FirewallKind, id string) (JobID, error)
}
