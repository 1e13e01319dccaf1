package cloud

import (
	"context"
	"sync"
	"time"
)

const (
	// maxStrikes exceeds maxAttempts, so that the retries of one call cannot close the gate.
	maxStrikes = 5
	coolDown   = time.Second
)

// gate guards one endpoint. It bounds the requests in flight, and after a run of slow or unanswered
// ones admits only one at a time and fails the rest at once, to free the workers that other endpoints need.
type gate struct {
	url   string
	slots chan struct{}
	// patience is how long a request may wait for a slot, and how long it may take before it counts as slow.
	patience  time.Duration
	throttles throttles

	mu      sync.Mutex
	strikes int
	// trouble is the latest strike. Repeating it keeps a condition's message steady.
	trouble  Error
	probing  bool
	coolTill time.Time
}

// pass runs the attempt unless the endpoint is in trouble or has no slot free.
func (g *gate) pass(ctx context.Context, attempt func() *Error) *Error {
	probe, err := g.admit()
	if err != nil {
		return err
	}
	if probe {
		defer g.endProbe()
	}
	select {
	case g.slots <- struct{}{}:
		defer func() { <-g.slots }()
	case <-time.After(g.patience):
		return tooSlow(g.url)
	case <-ctx.Done():
		return abandoned(ctx)
	}

	overdue := time.AfterFunc(g.patience, func() { g.strike(tooSlow(g.url), 0) })
	err = attempt()
	prompt := overdue.Stop()
	switch {
	case ctx.Err() != nil:
		// The caller's own deadline says nothing about the endpoint.
	case err != nil && err.outage:
		g.strike(err, coolDown)
	case prompt:
		g.mu.Lock()
		defer g.mu.Unlock()
		g.strikes = 0
	}
	return err
}

// await waits for another caller's requests, until they count as slow. It does not wait for an endpoint in trouble.
func (g *gate) await(ctx context.Context, begun time.Time, done <-chan struct{}) *Error {
	g.mu.Lock()
	trouble := g.refusal()
	g.mu.Unlock()
	if trouble != nil {
		return trouble
	}
	select {
	case <-done:
		return nil
	case <-time.After(g.patience - time.Since(begun)):
		return tooSlow(g.url)
	case <-ctx.Done():
		return abandoned(ctx)
	}
}

func (g *gate) admit() (probe bool, err *Error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if trouble := g.refusal(); trouble == nil || g.probing || time.Now().Before(g.coolTill) {
		return false, trouble
	}
	g.probing = true
	return true, nil
}

// refusal is nil unless the endpoint is in trouble. The caller holds the lock.
func (g *gate) refusal() *Error {
	if g.strikes < maxStrikes {
		return nil
	}
	return errorf(g.trouble.Kind, "%s", g.trouble.message)
}

func (g *gate) endProbe() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.probing = false
}

func (g *gate) strike(err *Error, pause time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.strikes++
	g.trouble = *err
	g.coolTill = time.Now().Add(pause)
}
