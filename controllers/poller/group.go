package poller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	// quickInterval paces reads while a VM is in flight.
	quickInterval = time.Second
	// longestHurry stops a VM that is stuck in flight from keeping the pace up.
	longestHurry = 5 * time.Minute
	// shortestGap lets many requests for a read share one.
	shortestGap = 200 * time.Millisecond
)

// group holds the VMs of one identity. The Poller's mutex guards it.
type group struct {
	entries map[types.NamespacedName]*entry
	changed chan struct{}
	// reader lends its client. Entries may hold different keys of the same account.
	reader *entry

	asked    bool
	hurried  bool
	readAt   time.Time
	sweptAt  time.Time
	failures int
	// backoff is the pause after the last failed read.
	backoff time.Duration
	// listed is the size of the last full listing.
	listed int
}

func newGroup(now time.Time) *group {
	return &group{entries: map[types.NamespacedName]*entry{}, changed: make(chan struct{}, 1), readAt: now, sweptAt: now}
}

func (g *group) ask(e *entry) {
	e.asked, g.asked = true, true
	g.signal()
}

func (g *group) hurry() {
	g.hurried = true
	g.signal()
}

func (g *group) signal() {
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

// next says when to read again.
func (g *group) next(interval time.Duration) time.Time {
	if g.failures > 0 {
		return g.readAt.Add(g.backoff)
	}
	soon := g.sweptAt.Add(interval)
	if g.asked {
		return earliest(soon, g.readAt.Add(shortestGap))
	}
	if g.hurried {
		return earliest(soon, g.readAt.Add(quickInterval))
	}
	return soon
}

func (p *Poller) loop(ctx context.Context, g *group) {
	for ctx.Err() == nil {
		p.mu.Lock()
		empty, wait := len(g.entries) == 0, g.next(p.Interval).Sub(p.Clock.Now())
		p.mu.Unlock()
		if empty {
			return
		}
		if wait <= 0 {
			p.poll(ctx, g)
			continue
		}
		timer := p.Clock.NewTimer(wait)
		select {
		case <-ctx.Done():
		case <-g.changed:
		case <-timer.C():
		}
		timer.Stop()
	}
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
