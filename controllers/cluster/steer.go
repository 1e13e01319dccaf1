package cluster

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/ledger"
)

// steer shows the machine reconciler's ledger in the status, and withholds failing domains from
// the control plane. It returns the time until one has cooled, or the given wait if that is sooner.
func (r *Reconciler) steer(s *scope, wait time.Duration) time.Duration {
	// Each machine's verdict reports a damaged ledger.
	l, _ := ledger.Read(s.cluster)
	status := &s.cluster.Status
	status.Replacements = l.Replacements

	members := map[string]bool{}
	for _, m := range s.machines {
		if m.ControlPlane && m.joined && !m.deleting {
			members[m.domain] = true
		}
	}
	now := r.Clock.Now()
	workers, controlPlane := l.Avoided(s.cluster, members, r.Cooldown, now)

	for i := range status.Domains {
		domain := &status.Domains[i]
		until, avoided := workers[domain.Name]
		if published, ok := status.FailureDomains[domain.Name]; ok && !controlPlane[domain.Name].IsZero() {
			published.ControlPlane = false
			status.FailureDomains[domain.Name] = published
			until, avoided = controlPlane[domain.Name], true
		}
		domain.AvoidedUntil = nil
		if avoided {
			domain.AvoidedUntil = &metav1.Time{Time: until.Truncate(time.Second)}
			wait = min(wait, until.Sub(now))
		}
	}
	return wait
}
