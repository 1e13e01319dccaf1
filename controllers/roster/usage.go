package roster

import "k8s.io/apimachinery/pkg/types"

// seat is a place in one failure domain, among the machines that are spread together.
type seat struct {
	cluster types.NamespacedName
	spread  string
	domain  string
}

// usage counts seats. A machine keeps the one it chose until its stored domain changes.
type usage struct {
	seats  map[types.NamespacedName]seat
	counts map[seat]int
}

func (u *usage) observe(before, m Member) {
	switch {
	case !m.DeletedAt.IsZero():
		u.release(m.Key())
	case m.Domain != "" && (m.Domain != before.Domain || m.spread != before.spread):
		u.take(m, m.Domain)
	}
}

func (u *usage) take(m Member, domain string) {
	if u.seats == nil {
		u.seats, u.counts = map[types.NamespacedName]seat{}, map[seat]int{}
	}
	u.release(m.Key())
	s := seat{m.Cluster, m.spread, domain}
	u.seats[m.Key()] = s
	u.counts[s]++
}

func (u *usage) release(machine types.NamespacedName) {
	s, ok := u.seats[machine]
	if !ok {
		return
	}
	delete(u.seats, machine)
	if u.counts[s]--; u.counts[s] == 0 {
		delete(u.counts, s)
	}
}

// Choose ranks failure domains by how many of the machine's fellows each has, and seats the
// machine in the first, in one step. The ranking must not call the roster.
func (r *Roster) Choose(m Member, rank func(fellows func(domain string) int) []string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.usage.release(m.Key())
	ranked := rank(func(domain string) int { return r.usage.counts[seat{m.Cluster, m.spread, domain}] })
	if len(ranked) > 0 {
		r.usage.take(m, ranked[0])
	}
	return ranked
}

// Seat counts the machine in a failure domain before the cache shows it there.
func (r *Roster) Seat(m Member, domain string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.usage.take(m, domain)
}
