package guest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// ErrFault is the Err of a guest that an injected fault keeps from joining.
var ErrFault = errors.New("held back by an injected fault")

// Fault changes how some boots go. The first fault that applies to a boot is the only one.
type Fault struct {
	// When selects boots; nil selects all. It must not call the Fleet.
	When func(Guest) bool
	// Skip spares that many selected boots first. Times limits how many are then hit; 0 means no limit.
	Skip, Times int
	Effect      Effect
}

// HasRole selects guests of any of the roles.
func HasRole(roles ...Role) func(Guest) bool {
	return func(g Guest) bool { return slices.Contains(roles, g.Role) }
}

// Effect is what a fault does.
type Effect struct {
	never, strayMember bool
	held               bool
	delay              time.Duration
	providerID         *string
}

// NeverJoin leaves the VM running without a Node. On a reboot, it leaves the Node not Ready.
func NeverJoin() Effect { return Effect{never: true} }

// JoinAfter delays the join, unless the injection is released first.
func JoinAfter(delay time.Duration) Effect { return Effect{delay: delay} }

// JoinOnRelease delays the join until the injection is released.
func JoinOnRelease() Effect { return Effect{held: true} }

// JoinWithProviderID registers the Node under another provider ID, or under none if id is empty.
func JoinWithProviderID(id string) Effect { return Effect{providerID: &id} }

// LeaveEtcdMember has a joining control plane machine add its etcd member and get no further.
func LeaveEtcdMember() Effect { return Effect{strayMember: true} }

// Injection is an injected fault.
type Injection struct {
	fleet    *Fleet
	fault    Fault
	released chan struct{}
	release  sync.Once

	// fleet.mu guards these.
	selected int
	hits     []Guest
}

// Inject applies a fault to later boots.
func (f *Fleet) Inject(fault Fault) *Injection {
	f.mu.Lock()
	defer f.mu.Unlock()
	injection := &Injection{fleet: f, fault: fault, released: make(chan struct{})}
	f.faults = append(f.faults, injection)
	return injection
}

// match returns the injection that applies to a boot, or one without effect.
func (f *Fleet) match(g Guest) *Injection {
	for _, i := range f.faults {
		if i.fault.When != nil && !i.fault.When(g) {
			continue
		}
		i.selected++
		if i.selected > i.fault.Skip && (i.fault.Times == 0 || len(i.hits) < i.fault.Times) {
			i.hits = append(i.hits, g)
			return i
		}
	}
	return &Injection{}
}

// Hits returns the guests that the fault hit, as they were when they booted.
func (i *Injection) Hits() []Guest {
	i.fleet.mu.Lock()
	defer i.fleet.mu.Unlock()
	return slices.Clone(i.hits)
}

// Clear spares later boots. Guests that were hit stay as they are.
func (i *Injection) Clear() {
	i.fleet.mu.Lock()
	defer i.fleet.mu.Unlock()
	i.fleet.faults = slices.DeleteFunc(i.fleet.faults, func(other *Injection) bool { return other == i })
}

// Release lets the guests that JoinOnRelease or JoinAfter delays go on, now and later.
func (i *Injection) Release() { i.release.Do(func() { close(i.released) }) }

// wait returns nil when the guest may go on.
func (i *Injection) wait(ctx context.Context) error {
	effect := i.fault.Effect
	if effect.never {
		return ErrFault
	}
	var elapsed <-chan time.Time
	if !effect.held {
		elapsed = time.After(effect.delay)
	}
	select {
	case <-elapsed:
	case <-i.released:
	case <-ctx.Done():
		return ErrFault
	}
	return nil
}
