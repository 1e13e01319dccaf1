package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/provision"
)

const (
	// driftPeriod is the time between checks of rules, and sharedPeriod of a cluster that has none.
	driftPeriod  = 4 * time.Minute
	sharedPeriod = 10 * time.Minute
	// sourceNATPeriod applies while allowedCIDRs waits for a network's source NAT address.
	sourceNATPeriod = 30 * time.Second

	minPoll, maxPoll       = 200 * time.Millisecond, 10 * time.Second
	minBackoff, maxBackoff = time.Second, 2 * time.Minute
)

// schedule lets a pass over CloudStack run only when its inputs have changed or its time has come,
// so that any event may wake the reconciler at no cost to CloudStack.
type schedule struct {
	inputs string
	dueAt  time.Time
	// busySince is when the inputs changed, or the first pass since a clean one ran.
	busySince time.Time
	backoff   time.Duration
	jobs      provision.Jobs
}

// run calls a pass if it is due. The pass gives the time to rest after a success.
func (s *schedule) run(ctx context.Context, clock clock.PassiveClock, inputs string, pass func(*provision.Jobs) (time.Duration, error)) {
	if inputs == s.inputs && clock.Now().Before(s.dueAt) {
		return
	}
	if inputs != s.inputs || s.busySince.IsZero() {
		s.inputs, s.busySince, s.backoff = inputs, clock.Now(), 0
	}
	rest, err := pass(&s.jobs)
	switch {
	case err == nil:
		s.busySince, s.jobs = time.Time{}, provision.Jobs{}
		rest = wait.Jitter(rest, 0.25)
	case errors.Is(err, provision.ErrPending):
		rest = min(max(clock.Since(s.busySince)/8, minPoll), maxPoll)
	default:
		// The work queue's backoff would restart whenever a retry got as far as starting a job.
		s.backoff = min(max(2*s.backoff, minBackoff), maxBackoff)
		rest = wait.Jitter(s.backoff, 0.25)
		ctrl.LoggerFrom(ctx).Info("The cluster cannot reach its desired state", "reason", provision.Reason(err), "cause", err.Error(), "retryAfter", rest.String())
	}
	s.dueAt = clock.Now().Add(rest)
}

// wait gives the time until the next pass.
func (s *schedule) wait(clock clock.PassiveClock) time.Duration {
	return max(s.dueAt.Sub(clock.Now()), time.Millisecond)
}

// memory is what the reconciler knows of a cluster between reconciles. It is safe to lose.
type memory struct {
	uid               types.UID
	cloud, kubernetes schedule
	// kubernetesFailingSince is when teardown first failed to delete the Kubernetes service entry.
	kubernetesFailingSince time.Time
}

func (m *memory) expire() { m.cloud.dueAt, m.kubernetes.dueAt = time.Time{}, time.Time{} }

type memories struct {
	mu     sync.Mutex
	byName map[client.ObjectKey]*memory
}

func (m *memories) of(cluster *infrav1.CloudStackCluster) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byName == nil {
		m.byName = map[client.ObjectKey]*memory{}
	}
	key := client.ObjectKeyFromObject(cluster)
	if known := m.byName[key]; known == nil || known.uid != cluster.UID || cluster.Status.ClusterID == "" {
		m.byName[key] = &memory{uid: cluster.UID}
	}
	return m.byName[key]
}

func (m *memories) forget(key client.ObjectKey) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.byName, key)
}
