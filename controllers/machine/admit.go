package machine

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

// quietWait is how long a machine stands in line before it says so. Writing that at once would slow every burst.
const quietWait = 10 * time.Second

// admit reports whether the machine may call its endpoint in this reconcile. If not, it is woken at its turn.
func (r *Reconciler) admit(s *scope, client cloud.Client) bool {
	if s.inLine = !r.lines.Enter(client.Identity().Endpoint, s.key); !s.inLine {
		s.memory.inLineSince = time.Time{}
		return true
	}
	if s.memory.inLineSince.IsZero() {
		s.memory.inLineSince = s.now
	}
	reportAt := s.memory.inLineSince.Add(quietWait)
	if s.wakeBy(reportAt); !s.now.Before(reportAt) {
		s.report(infrav1.ThrottledReason, "Waiting behind other machines for its turn to call CloudStack")
	}
	return false
}

// leaveLine ends a reconcile's turn. Only a machine that was turned away just now keeps its place.
func (r *Reconciler) leaveLine(key types.NamespacedName, s *scope) {
	if s == nil || !s.inLine {
		r.lines.Leave(key)
	}
}
