package placement

import (
	"slices"
	"time"
)

const (
	// strikesToAvoid keeps one unlucky VM from closing a domain.
	strikesToAvoid = 2
	rememberedFor  = 4
)

// Strikes are a failure domain's failures since a VM last joined there.
type Strikes struct {
	Count int `json:"count"`
	// ControlPlane counts those of control plane machines.
	ControlPlane int `json:"controlPlane,omitempty"`
	// At is the time of the last one.
	At time.Time `json:"at"`
	// Machines are the last few that failed, so that none counts twice.
	Machines []string `json:"machines,omitempty"`
}

// Failure is one machine's failure to deploy or join.
type Failure struct {
	Machine      string
	ControlPlane bool
	// NoCapacity is CloudStack's own word that the zone is full, which needs no second opinion.
	NoCapacity bool
	At         time.Time
}

// With returns the strikes after a failure. A machine counts once in a cooling time.
func (s Strikes) With(f Failure, cooldown time.Duration) Strikes {
	cooling := f.At.Before(s.At.Add(cooldown))
	if cooling && !f.NoCapacity && slices.Contains(s.Machines, f.Machine) {
		return s
	}
	// A full zone refuses every waiting machine again and again.
	if f.NoCapacity && cooling && s.Count >= strikesToAvoid && (!f.ControlPlane || s.ControlPlane >= strikesToAvoid) {
		return s
	}
	weight := 1
	if f.NoCapacity {
		weight = strikesToAvoid
	}
	s.Count += weight
	if f.ControlPlane {
		s.ControlPlane += weight
	}
	s.At = f.At
	s.Machines = append(slices.Clone(s.Machines[max(0, len(s.Machines)-rememberedFor+1):]), f.Machine)
	return s
}

// ByOthers reports whether a machine other than the given one has failed.
func (s Strikes) ByOthers(machine string) bool {
	return slices.ContainsFunc(s.Machines, func(name string) bool { return name != machine })
}
