// Package placement chooses failure domains, as pure functions of their use, their failures and the time.
package placement

import (
	"cmp"
	"slices"
	"time"
)

// Domain is a failure domain that is ready for machines.
type Domain struct {
	Name string
	// Machines counts those of the same MachineDeployment, chosen or running.
	Machines int
	Strikes  Strikes
	// HasMember means that a joined control plane machine runs here.
	HasMember bool
}

// Policy holds what the choice depends on beside the domains.
type Policy struct {
	// Cooldown is how long a failing domain is avoided before it is tried again.
	Cooldown time.Duration
	Now      time.Time
}

// Rank orders the domains for a worker, best first, leaving out those to avoid. If the machine
// was just refused by a domain, that one comes last; and if every domain is failing, they take turns.
func (p Policy) Rank(domains []Domain, refusedBy string) []string {
	avoided := p.AvoidedByWorkers(domains)
	ranked := slices.DeleteFunc(slices.Clone(domains), func(d Domain) bool { return !avoided[d.Name].IsZero() })
	takeTurns := refusedBy != "" && len(ranked) > 0 && p.failing(ranked[0].Strikes, ranked[0].Strikes.Count)
	slices.SortFunc(ranked, func(a, b Domain) int {
		if takeTurns {
			return cmp.Or(last(a.Name <= refusedBy, b.Name <= refusedBy), cmp.Compare(a.Name, b.Name))
		}
		return cmp.Or(last(a.Name == refusedBy, b.Name == refusedBy), cmp.Compare(a.Machines, b.Machines), cmp.Compare(a.Name, b.Name))
	})
	names := make([]string, len(ranked))
	for i, d := range ranked {
		names[i] = d.Name
	}
	return names
}

// AvoidedByWorkers says which domains get no new workers, and until when.
func (p Policy) AvoidedByWorkers(domains []Domain) map[string]time.Time {
	return p.avoided(domains, func(d Domain) bool { return p.failing(d.Strikes, d.Strikes.Count) })
}

// AvoidedByControlPlane says which domains to withhold from the control plane, and until when.
// One that holds a member never is: KubeadmControlPlane would drain it first.
func (p Policy) AvoidedByControlPlane(domains []Domain) map[string]time.Time {
	return p.avoided(domains, func(d Domain) bool { return !d.HasMember && p.failing(d.Strikes, d.Strikes.ControlPlane) })
}

// avoided gives the failing domains, unless that is all of them.
func (p Policy) avoided(domains []Domain, failing func(Domain) bool) map[string]time.Time {
	until := map[string]time.Time{}
	for _, d := range domains {
		if failing(d) {
			until[d.Name] = d.Strikes.At.Add(p.Cooldown)
		}
	}
	if len(until) == len(domains) {
		return nil
	}
	return until
}

func (p Policy) failing(s Strikes, count int) bool {
	return count >= strikesToAvoid && p.Now.Before(s.At.Add(p.Cooldown))
}

// last sorts what is true after what is false.
func last(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
