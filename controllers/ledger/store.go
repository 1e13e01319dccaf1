package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/keymutex"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=cloudstackclusters,verbs=get;patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;patch

// Holder returns the object that bears a cluster's annotations. The contract forbids writing to
// an externally managed CloudStackCluster, so its Cluster stands in.
func Holder(cluster *clusterv1.Cluster, infra *infrav1.CloudStackCluster) client.Object {
	if annotations.IsExternallyManaged(infra) {
		return cluster
	}
	return infra
}

// Store writes ledgers. It patches metadata alone, so that a Cluster keeps fields unknown to us.
type Store struct {
	client    client.Client
	apiReader client.Reader
	// locks spare this process conflicts with itself.
	locks keymutex.KeyMutex
}

// NewStore returns a Store that reads through the uncached reader.
func NewStore(c client.Client, apiReader client.Reader) *Store {
	return &Store{client: c, apiReader: apiReader, locks: keymutex.NewHashed(64)}
}

// Update applies an edit to the stored ledger, and returns the result. The edit may run more than
// once, and its error stops the update.
func (s *Store) Update(ctx context.Context, holder client.Object, now time.Time, edit func(*Ledger) error) (Ledger, error) {
	key := client.ObjectKeyFromObject(holder)
	s.locks.LockKey(key.String())
	defer s.locks.UnlockKey(key.String()) //nolint:errcheck // It always returns nil.

	var l Ledger
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		stored, err := s.metadataOf(holder)
		if err != nil {
			return err
		}
		if err := s.apiReader.Get(ctx, key, stored); err != nil {
			return err
		}
		if l, err = Read(stored); err != nil {
			return err
		}
		if changed, err := l.Changes(edit); err != nil || !changed {
			return err
		}
		l.expire(now)
		raw, err := json.Marshal(l)
		if err != nil {
			return err
		}
		return s.annotate(ctx, stored, infrav1.RemediationAnnotation, string(raw), client.MergeFromWithOptimisticLock{})
	})
	if err != nil {
		return Ledger{}, fmt.Errorf("updating the remediation ledger of %s: %w", key, err)
	}
	return l, nil
}

// Changes applies an edit, and reports whether it changed anything.
func (l *Ledger) Changes(edit func(*Ledger) error) (bool, error) {
	before, err := json.Marshal(l)
	if err != nil {
		return false, err
	}
	if err := edit(l); err != nil {
		return false, err
	}
	after, err := json.Marshal(l)
	return !bytes.Equal(before, after), err
}

// Initialized reports whether the holder says that its control plane has been up.
func Initialized(holder client.Object) bool {
	_, ok := holder.GetAnnotations()[infrav1.InitializedAnnotation]
	return ok
}

// LatchInitialized records that the cluster's control plane has been up.
func (s *Store) LatchInitialized(ctx context.Context, holder client.Object) error {
	if Initialized(holder) {
		return nil
	}
	stored, err := s.metadataOf(holder)
	if err != nil {
		return err
	}
	if err := s.annotate(ctx, stored, infrav1.InitializedAnnotation, "true"); err != nil {
		return fmt.Errorf("marking %s as initialised: %w", client.ObjectKeyFromObject(holder), err)
	}
	return nil
}

func (s *Store) metadataOf(holder client.Object) (*metav1.PartialObjectMetadata, error) {
	gvk, err := s.client.GroupVersionKindFor(holder)
	if err != nil {
		return nil, err
	}
	stored := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: holder.GetNamespace(), Name: holder.GetName()}}
	stored.SetGroupVersionKind(gvk)
	return stored, nil
}

func (s *Store) annotate(ctx context.Context, stored *metav1.PartialObjectMetadata, key, value string, options ...client.MergeFromOption) error {
	patch := client.MergeFromWithOptions(stored.DeepCopy(), options...)
	metav1.SetMetaDataAnnotation(&stored.ObjectMeta, key, value)
	return s.client.Patch(ctx, stored, patch)
}
