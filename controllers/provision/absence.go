package provision

import "time"

// absenceTime is how long reads must agree that a known resource is gone.
const absenceTime = 10 * time.Second

// Observe takes what a read showed of a resource that is known to have existed. One empty listing
// proves nothing, so for one that is missing it gives ErrPending until later reads have agreed.
func (s *Session) Observe(id string, listed bool) error {
	if listed {
		delete(s.Jobs.missingSince, id)
		return nil
	}
	since, missed := s.Jobs.missingSince[id]
	if !missed {
		since = s.Clock.Now()
		s.Jobs.miss(id, since)
	}
	if s.Clock.Since(since) < absenceTime {
		return s.pending()
	}
	return nil
}

// ExpectGone makes Observe believe the next read that lacks a resource which is being deleted.
func (s *Session) ExpectGone(id string) { s.Jobs.miss(id, s.Clock.Now().Add(-absenceTime)) }

func (j *Jobs) miss(id string, since time.Time) {
	if j.missingSince == nil {
		j.missingSince = map[string]time.Time{}
	}
	j.missingSince[id] = since
}
