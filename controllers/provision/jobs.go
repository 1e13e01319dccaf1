package provision

import (
	"context"
	"errors"
	"time"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

// Jobs remembers a cluster's running jobs between reconciles, by the step that started them.
// Losing it in a restart costs at most a repeated call, since every step starts with a read.
// The zero value is ready for use, by one reconcile at a time.
type Jobs struct {
	running map[string][]runningJob
	// failures keeps a condition steady while the failed step is tried again.
	failures map[string]error
	// missingSince is when reads stopped showing a resource.
	missingSince map[string]time.Time
}

type runningJob struct {
	id      cloud.JobID
	explain Explain
}

// Track takes the results of a call that changes a resource. It gives the call's failure, or else
// ErrPending: what was read before the call is now stale.
func (s *Session) Track(job cloud.JobID, err error, explain Explain) error {
	if err != nil {
		if err := explain(err); err != nil {
			return err
		}
	}
	if job != "" {
		s.Jobs.running[s.step] = append(s.Jobs.running[s.step], runningJob{job, explain})
	}
	return s.pending()
}

func (s *Session) pending() error { return Combine(s.Jobs.failures[s.step], ErrPending) }

// Begin gives the session for a named step, once the jobs that the step started earlier have ended.
// It gives ErrPending while one runs, and a job's failure once. Steps do not wait for each other.
func (s *Session) Begin(ctx context.Context, step string) (*Session, error) {
	if s.Jobs.running == nil {
		s.Jobs.running, s.Jobs.failures = map[string][]runningJob{}, map[string]error{}
	}
	next := *s
	next.step = step
	return &next, next.await(ctx)
}

func (s *Session) await(ctx context.Context) error {
	jobs := s.Jobs.running[s.step]
	if len(jobs) == 0 {
		return nil
	}
	var running []runningJob
	var failed, unread error
	for _, job := range jobs {
		state, err := s.Cloud.Job(ctx, job.id)
		switch {
		case errors.Is(err, cloud.ErrNotFound) || errors.Is(err, cloud.ErrForbidden):
			// The job has expired, or belongs to keys since replaced. The next read shows its effect.
		case err != nil:
			running, unread = append(running, job), err
		case !state.Done:
			running = append(running, job)
		case state.Err != nil:
			failed = Combine(failed, job.explain(state.Err))
		}
	}
	s.Jobs.running[s.step] = running
	switch {
	case failed != nil:
		s.Jobs.failures[s.step] = failed
		return failed
	case unread != nil:
		return unread
	case len(running) > 0:
		return s.pending()
	}
	delete(s.Jobs.failures, s.step)
	return nil
}
