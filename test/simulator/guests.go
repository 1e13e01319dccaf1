package simulator

import "sync"

// Guests is what runs inside the VMs. Its methods are called one at a time, in the order of the
// events, without the simulator's lock: they may call the simulator, and should return promptly.
type Guests interface {
	// Boot is called when a VM is powered on: after a deploy, a start or an HA restart, but not a migration.
	Boot(vm VM)
	// Shutdown is called when a VM that had booted is powered off.
	Shutdown(id string)
}

// SetGuests replaces Options.Guests, for guests that need the simulator in order to be built.
func (s *Simulator) SetGuests(guests Guests) {
	s.guests.mu.Lock()
	defer s.guests.mu.Unlock()
	s.guests.guests = guests
}

// guestQueue carries power events out from under the simulator's lock.
type guestQueue struct {
	mu       sync.Mutex
	guests   Guests
	pending  []func(Guests)
	draining bool
	closed   bool
	drained  sync.WaitGroup
}

func (q *guestQueue) send(event func(Guests)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.guests == nil || q.closed {
		return
	}
	q.pending = append(q.pending, event)
	if !q.draining {
		q.draining = true
		q.drained.Go(q.drain)
	}
}

func (q *guestQueue) drain() {
	for {
		q.mu.Lock()
		if len(q.pending) == 0 || q.guests == nil || q.closed {
			q.pending, q.draining = nil, false
			q.mu.Unlock()
			return
		}
		event, guests := q.pending[0], q.guests
		q.pending = q.pending[1:]
		q.mu.Unlock()
		event(guests)
	}
}

func (q *guestQueue) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.drained.Wait()
}
