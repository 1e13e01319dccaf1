package simulator

import (
	"slices"
	"time"
)

type job struct {
	row
	userID       string
	instanceType string
	instanceID   string
	instant      bool
	effect       damage

	done      bool
	completed time.Time
	result    object
	failure   *apiError
	// cancelled jobs have no result object.
	cancelled bool
	// onDone runs when the job ends, however it does.
	onDone []func()
}

// newJob queues the request's job. Nothing happens until begin.
func (s *Simulator) newJob(r *request, instanceType, instanceID string) *job {
	r.job = s.jobs.add(&job{
		row:    row{name: r.command, owner: r.caller},
		userID: r.user.id, instanceType: instanceType, instanceID: instanceID, instant: r.instant, effect: r.effect,
	}, s.now())
	return r.job
}

// begin runs the job's first step when its turn comes, unless a fault fails it.
func (s *Simulator) begin(j *job, first func()) {
	s.step(j, s.settings.JobTime+j.effect.jobDelay, func() {
		j.effect.holdJob.whenCleared(j, func() {
			if j.effect.jobFailure != nil {
				s.finish(j, nil, j.effect.jobFailure)
				return
			}
			first()
		})
	})
}

// step runs next after the delay, unless the job has ended by then.
func (s *Simulator) step(j *job, delay time.Duration, next func()) {
	if j.instant {
		next()
		return
	}
	s.after(delay, func() {
		if !j.done {
			next()
		}
	})
}

func (s *Simulator) finish(j *job, result object, err error) {
	j.done, j.completed, j.result = true, s.now(), result
	if err != nil {
		j.failure = asAPIError(err)
		if j.failure.code == codeDenied {
			j.failure = internal("%s", j.failure.text)
		}
	}
	for _, then := range j.onDone {
		then()
	}
	j.onDone = nil
}

// async does all of a command's work, checks included, inside a job.
func (s *Simulator) async(work handler) handler {
	return func(r *request) (object, error) {
		j := s.newJob(r, "None", "")
		s.begin(j, func() {
			result, err := work(r)
			s.finish(j, result, err)
		})
		return object{"jobid": j.id}, nil
	}
}

// created answers an asynchronous create, whose row exists already. A job that fails takes the row
// away again; one that a restart cancels leaves it.
func (s *Simulator) created(r *request, kind Kind, rec record, complete func() object, undo func()) object {
	r.createdID = rec.base().id
	j := s.newJob(r, string(kind), r.createdID)
	j.onDone = append(j.onDone, func() {
		if j.failure != nil && !j.cancelled && !rec.base().removed {
			undo()
		}
	})
	s.begin(j, func() {
		if rec.base().removed {
			s.finish(j, nil, internal("Failed to create the resource: it has been removed"))
			return
		}
		s.finish(j, complete(), nil)
	})
	return object{"id": r.createdID, "jobid": j.id}
}

func (s *Simulator) queryAsyncJobResult(r *request) (object, error) {
	j, err := owned(r, &s.jobs, r.get("jobid"))
	if err != nil {
		return nil, err
	}
	return j.render(), nil
}

func (s *Simulator) listAsyncJobs(r *request) (object, error) {
	return listOwned(s, r, "asyncjobs", &s.jobs, func(j *job) bool { return !j.done }, (*job).render)
}

func (j *job) render() object {
	fields := object{}.with(object{
		"jobid": j.id, "accountid": j.owner.id, "userid": j.userID, "cmd": j.name, "created": date(j.created),
		"jobinstancetype": j.instanceType, "jobinstanceid": j.instanceID, "jobstatus": 0, "jobprocstatus": 0, "jobresultcode": 0,
	})
	if !j.done {
		return fields
	}
	fields["completed"] = date(j.completed)
	if j.failure == nil {
		return fields.with(object{"jobstatus": 1, "jobresulttype": "object", "jobresult": j.result})
	}
	fields.with(object{"jobstatus": 2, "jobresultcode": codeInternal})
	if j.cancelled {
		return fields
	}
	return fields.with(object{"jobresulttype": "object", "jobresult": object{"errorcode": j.failure.code, "errortext": j.failure.text}})
}

// PendingJobs counts the jobs that have not ended.
func (s *Simulator) PendingJobs() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pendingJobs())
}

func (s *Simulator) pendingJobs() []*job {
	return s.jobs.where(func(j *job) bool { return !j.done })
}

// RestartServer cancels every pending job, as a restart of the management server does.
// A VM that was being deployed or started is left Stopped.
func (s *Simulator) RestartServer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Newest first, so that no job that waits behind another gets its turn.
	for _, j := range slices.Backward(s.pendingJobs()) {
		j.cancelled = true
		s.finish(j, nil, internal("job cancelled because of management server restart or shutdown"))
	}
}

// ExpireJobs forgets every finished job, as the server does after a day.
func (s *Simulator) ExpireJobs() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range slices.Backward(s.jobs.where(func(j *job) bool { return j.done })) {
		s.jobs.erase(j)
	}
}
