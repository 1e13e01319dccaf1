package metrics_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"k8s.io/apimachinery/pkg/types"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/metrics"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/roster"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/remediation"
)

func member(cluster, name, reason string) roster.Member {
	return roster.Member{Cluster: types.NamespacedName{Namespace: "ns", Name: cluster}, Sibling: remediation.Sibling{Name: name, Domain: "a", Reason: reason}}
}

func TestGaugesCountTheMachinesThatAreThere(t *testing.T) {
	g, machines := NewWithT(t), &roster.Roster{}
	collector := metrics.New(machines)
	deleted := member("demo", "deleted", infrav1.WaitingForNodeReason)
	deleted.DeletedAt = time.Now()
	all := []roster.Member{
		member("demo", "1", infrav1.WaitingForNodeReason), member("demo", "2", infrav1.WaitingForNodeReason), member("demo", "3", infrav1.WaitingForCanaryReason),
		member("demo", "joined", infrav1.JoinedReason), member("demo", "replaced", infrav1.JoinTimeoutReason), member("demo", "new", ""),
		member("demo", "draining", infrav1.DeletingReason), deleted,
	}
	for _, m := range all {
		machines.Observe(m)
	}
	g.Expect(testutil.CollectAndCompare(collector, strings.NewReader(`
# HELP capc_machines_held Machines that are held back from replacement, by reason.
# TYPE capc_machines_held gauge
capc_machines_held{cluster="demo",namespace="ns",reason="WaitingForCanary"} 1
# HELP capc_machines_waiting Machines that have not joined and are not yet due, by reason.
# TYPE capc_machines_waiting gauge
capc_machines_waiting{cluster="demo",namespace="ns",reason="WaitingForNode"} 2
`))).To(Succeed())

	for _, m := range all {
		machines.Remove(m.Key())
	}
	g.Expect(testutil.CollectAndCount(collector)).To(BeZero())
}

func TestSeriesAreBoundedAndGoWithTheirCluster(t *testing.T) {
	g, collector := NewWithT(t), metrics.New(&roster.Roster{})
	for _, cluster := range []string{"gone", "kept"} {
		for i := range 100 {
			m := member(cluster, strconv.Itoa(i), "")
			m.Pool = "set/" + m.Name
			collector.Joined(m, time.Duration(i)*time.Second)
			collector.Replaced(m, infrav1.JoinTimeoutReason)
		}
	}
	g.Expect(testutil.CollectAndCount(collector)).To(Equal(4))
	g.Expect(testutil.CollectAndLint(collector)).To(BeEmpty())

	collector.Forget(member("gone", "", "").Cluster)
	g.Expect(testutil.CollectAndCount(collector)).To(Equal(2))
	g.Expect(testutil.CollectAndCompare(collector, strings.NewReader(`
# HELP capc_machine_replacements_total Machines deleted at the provider's request, by reason and failure domain.
# TYPE capc_machine_replacements_total counter
capc_machine_replacements_total{cluster="kept",failure_domain="a",namespace="ns",reason="JoinTimeout"} 100
`), "capc_machine_replacements_total")).To(Succeed())
}
