package machine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// persist writes the record, the other annotations, the finalizers and the spec. It fails if the
// object has changed since it was read, which is what keeps a stale read from deploying twice;
// Cluster API's patch helper has no such lock.
func (r *Reconciler) persist(ctx context.Context, s *scope) error {
	return r.patch(ctx, s, client.MergeFromWithOptimisticLock{})
}

func (r *Reconciler) patch(ctx context.Context, s *scope, options ...client.MergeFromOption) error {
	if s.recordErr == nil {
		if err := s.csm.SetInstanceRecord(s.record); err != nil {
			return err
		}
	}
	if maps.Equal(s.csm.Annotations, s.stored.Annotations) && slices.Equal(s.csm.Finalizers, s.stored.Finalizers) &&
		equality.Semantic.DeepEqual(s.csm.Spec, s.stored.Spec) {
		return nil
	}
	written := s.csm.DeepCopy()
	written.Status = *s.stored.Status.DeepCopy()
	if err := r.Client.Patch(ctx, written, client.MergeFromWithOptions(s.stored, options...)); err != nil {
		return fmt.Errorf("updating the CloudStackMachine: %w", err)
	}
	s.stored, s.memory.written = written, written.ResourceVersion
	s.csm.ObjectMeta, s.csm.Spec = *written.ObjectMeta.DeepCopy(), *written.Spec.DeepCopy()
	return nil
}

// save writes whatever has changed, the status last. It must end a reconcile: the status patch takes no
// lock, so its reply may be of a newer object than the record was read from.
func (r *Reconciler) save(ctx context.Context, s *scope) error {
	if !s.paused {
		if err := r.persist(ctx, s); err != nil {
			return client.IgnoreNotFound(err)
		}
		s.summarize()
	}
	if equality.Semantic.DeepEqual(s.csm.Status, s.stored.Status) || !s.csm.DeletionTimestamp.IsZero() && len(s.csm.Finalizers) == 0 {
		return nil
	}
	if err := r.Client.Status().Patch(ctx, s.csm, client.MergeFrom(s.stored)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("updating the CloudStackMachine's status: %w", err)
	}
	s.memory.written = s.csm.ResourceVersion
	return nil
}
