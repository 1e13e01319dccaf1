package roster

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// longestTurn keeps a VM that is stuck in Starting from closing its groups for ever.
const longestTurn = 5 * time.Minute

// gates says whose turn it is in each strict affinity group, by the group's ID.
type gates map[string]turn

type turn struct {
	machine types.NamespacedName
	since   time.Time
}

func (g *gates) observe(before, m Member) {
	switch {
	case len(m.deployingInto) > 0 && len(before.deployingInto) == 0:
		g.take(m.Key(), m.deployingInto, m.intentAt)
	case len(m.deployingInto) == 0 && len(before.deployingInto) > 0:
		g.release(m.Key())
	}
}

func (g *gates) take(machine types.NamespacedName, groups []string, since time.Time) {
	if *g == nil {
		*g = gates{}
	}
	for _, id := range groups {
		(*g)[id] = turn{machine, since}
	}
}

func (g *gates) release(machine types.NamespacedName) {
	maps.DeleteFunc(*g, func(_ string, t turn) bool { return t.machine == machine })
}

// TakeTurn lets one machine at a time deploy into strict affinity groups, because CloudStack can
// misplace VMs that it starts together. The turn ends when the VM is Running or has failed.
func (r *Roster) TakeTurn(machine types.NamespacedName, groups []string, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.ContainsFunc(groups, func(id string) bool {
		t, taken := r.gates[id]
		return taken && t.machine != machine && now.Sub(t.since) < longestTurn
	}) {
		return false
	}
	r.gates.take(machine, groups, now)
	return true
}

// EndTurn gives up a turn in which nothing was deployed.
func (r *Roster) EndTurn(machine types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gates.release(machine)
}

// AffinityGroup names the managed group that the machine's pool already has in a failure domain.
func (r *Roster) AffinityGroup(of Member, domain string) string {
	var name string
	r.Each(of.Cluster, func(m *Member) {
		if m.Pool == of.Pool && m.Domain == domain && m.affinity == of.affinity && m.affinityGroup > name {
			name = m.affinityGroup
		}
	})
	return name
}

// AffinityGroupWanted reports whether another machine that is not being deleted names the managed group.
func (r *Roster) AffinityGroupWanted(by Member, name string) bool {
	wanted := false
	r.Each(by.Cluster, func(m *Member) {
		wanted = wanted || m.affinityGroup == name && m.Name != by.Name && m.DeletedAt.IsZero()
	})
	return wanted
}
