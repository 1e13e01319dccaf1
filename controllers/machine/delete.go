package machine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/loadbalancer"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/poller"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

const (
	longestJobCheck = 15 * time.Second
	// longestLeave bounds the wait for a load balancer whose router may be dead. Expunging the VM
	// removes it from the rules anyway.
	longestLeave = 2 * time.Minute
	// expungeAttempts, over about a minute, are made at a VM that is destroyed already. Until it is
	// expunged it holds its disk and address, and blocks its network's deletion.
	expungeAttempts = 8
)

// reconcileDelete releases what the machine has, and then its finalizers.
func (r *Reconciler) reconcileDelete(ctx context.Context, s *scope) error {
	s.csm.Status.JoinDeadline = nil
	conditions.Delete(s.csm, infrav1.InstanceObservedCondition)
	if s.instanceID() == "" && s.intended() {
		if absent, err := r.recoverInstance(ctx, s); err != nil || !absent && s.instanceID() == "" {
			return err
		}
	}
	if s.instanceID() != "" {
		if gone, err := r.releaseInstance(ctx, s); err != nil || !gone {
			return err
		}
	}
	if s.record != nil {
		if err := r.releaseAffinityGroup(ctx, s); errors.Is(err, errGroupGoing) {
			s.report(infrav1.DeletingReason, "Deleting affinity group "+s.record.AffinityGroup)
			s.wakeBy(s.memory.backOff(s.now))
			return nil
		} else if err != nil {
			return err
		}
	}
	if err := errors.Join(r.removeHook(ctx, s), r.awaitSuccessor(ctx, s)); err != nil {
		return err
	}
	s.dropFinalizers()
	return nil
}

// releaseInstance reports true once the VM and its data disk are confirmed gone.
func (r *Reconciler) releaseInstance(ctx context.Context, s *scope) (bool, error) {
	if s.record == nil {
		if err := r.takeOver(ctx, s); err != nil {
			return false, err
		}
	}
	client, err := r.connectOwner(ctx, s)
	if err != nil {
		return false, err
	}
	if !s.memory.destroyed {
		if err := r.destroy(ctx, s, client); err != nil || !s.memory.destroyed {
			return false, err
		}
		ctrl.LoggerFrom(ctx).Info("Destroyed the VM", "instanceID", s.instanceID())
		s.memory.failures = 0
	}
	return true, r.deleteDataDisk(ctx, s, client)
}

// destroy moves the VM's destruction a step on. Even a VM that lists as absent gets the call,
// because its answer is the proof that one empty listing is not.
func (r *Reconciler) destroy(ctx context.Context, s *scope, client cloud.Client) error {
	seen := r.poller.Watch(poller.Subject{Machine: s.key, Client: client, ID: s.instanceID(), InFlight: true})
	if seen.Err != nil {
		return fmt.Errorf("reading VM %s: %w", s.instanceID(), seen.Err)
	}
	if seen.ReadAt.IsZero() {
		return nil
	}
	if seen.State != "" {
		s.csm.Status.SetInstanceState(string(seen.State), s.now)
	}
	if s.now.Before(s.memory.notBefore) && (s.memory.destroyJob == "" || !seen.Vanished()) {
		s.wakeBy(s.memory.notBefore)
		return nil
	}
	if !r.admit(s, client) {
		return nil
	}
	if s.memory.destroyJob != "" {
		return r.checkDestroyJob(ctx, s, client, seen)
	}

	if left, err := s.leaveLoadBalancer(ctx, client, seen); err != nil || !left {
		return err
	}
	disks, err := r.disksToDestroy(ctx, s, client, !seen.Vanished() && seen.State != cloud.StateError)
	if err != nil {
		return err
	}
	expunge, err := client.MayExpunge(ctx)
	if err != nil {
		return fmt.Errorf("asking whether the account may expunge: %w", err)
	}
	job, err := client.Destroy(ctx, s.instanceID(), disks, expunge && !s.memory.noExpunge)
	if err != nil {
		return s.destroyFailed(err, seen)
	}
	s.report(infrav1.DeletingReason, "Destroying VM "+s.instanceID())
	s.memory.destroyJob, s.memory.jobChecks = job, 0
	s.awaitJob()
	return nil
}

func (r *Reconciler) checkDestroyJob(ctx context.Context, s *scope, client cloud.Client, seen poller.Sighting) error {
	job, err := client.Job(ctx, s.memory.destroyJob)
	switch {
	case errors.Is(err, cloud.ErrNotFound):
		// The server has forgotten the job, which says nothing about the VM.
		s.memory.destroyJob = ""
		s.awaitJob()
	case err != nil:
		return fmt.Errorf("reading the job that destroys VM %s: %w", s.instanceID(), err)
	case !job.Done:
		s.awaitJob()
	case job.Err != nil:
		s.memory.destroyJob = ""
		r.poller.Refresh(s.key)
		return s.destroyFailed(job.Err, seen)
	default:
		s.memory.destroyed = true
	}
	return nil
}

func (s *scope) awaitJob() {
	s.memory.notBefore = s.now.Add(min(longestJobCheck, time.Second<<min(s.memory.jobChecks, 4)))
	s.memory.jobChecks++
	s.wakeBy(s.memory.notBefore)
}

func (s *scope) destroyFailed(err error, seen poller.Sighting) error {
	if seen.Vanished() {
		s.memory.failedExpunges++
	}
	forbidden, notFound := errors.Is(err, cloud.ErrForbidden), errors.Is(err, cloud.ErrNotFound)
	shownDestroyed := seen.Vanished() && seen.State != ""
	switch final := forbidden || notFound || errors.Is(err, cloud.ErrInvalid); {
	case !final && s.memory.failedExpunges < expungeAttempts:
	case shownDestroyed || !seen.GoneAt.IsZero() && !forbidden || seen.Vanished() && notFound:
		s.memory.destroyed = true
		return nil
	case forbidden || seen.Vanished() && !errors.Is(err, cloud.ErrOutcomeUnknown):
		// The account's settings may allow what its role does not; and a failed expunge leaves a
		// Destroyed VM that a user cannot see. Destroying without expunging settles both.
		s.memory.noExpunge = true
	}
	s.memory.notBefore = s.memory.backOff(s.now)
	return fmt.Errorf("destroying VM %s: %w", s.instanceID(), err)
}

// leaveLoadBalancer takes a control plane VM out of the API server's rules while it still answers.
func (s *scope) leaveLoadBalancer(ctx context.Context, client cloud.Client, seen poller.Sighting) (bool, error) {
	if s.memory.leavingSince.IsZero() {
		s.memory.leavingSince = s.now
	}
	if !s.controlPlane() || seen.Vanished() || seen.State == cloud.StateError || s.now.Sub(s.memory.leavingSince) > longestLeave {
		return true, nil
	}
	left, err := loadbalancer.Leave(ctx, client, cmp.Or(s.record.NetworkID, seen.NetworkID), s.instanceID())
	if err == nil && !left {
		s.report(infrav1.DeletingReason, "Taking VM "+s.instanceID()+" out of the load balancer")
		s.awaitJob()
	}
	return left, err
}
