package machine

import (
	"context"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/credentials"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/line"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

// startManager reconciles as the manager does: through caches, with several workers, on the real clock.
func (w *world) startManager() *prometheus.Registry {
	w.managed = true
	w.kill()
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"},
		Cache: cache.Options{
			DefaultNamespaces: map[string]cache.Config{w.namespace: {}},
			ByObject:          map[client.Object]cache.ByObject{&clusterv1.Machine{}: {Transform: TrimMachine}},
		},
	})
	w.Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(context.Background())
	resolver := &credentials.Resolver{Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(), Connector: cloud.NewConnector(cloud.Options{})}
	w.Expect(resolver.SetupWithManager(ctx, mgr)).To(Succeed())
	r := &Reconciler{
		Options: w.options, Client: mgr.GetClient(), APIReader: mgr.GetAPIReader(),
		Credentials: resolver, Nodes: w.workload, Recorder: w.recorder, Clock: clock.RealClock{},
	}
	// No read at rest comes to the rescue of a missed wake-up.
	r.PollInterval = time.Hour
	registry := prometheus.NewRegistry()
	w.Expect(r.SetupWithManager(mgr, resolver, registry, controller.Options{SkipNameValidation: new(true), MaxConcurrentReconciles: line.Places + 2})).To(Succeed())

	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	w.t.Cleanup(func() {
		stop()
		w.Expect(<-stopped).To(Succeed())
	})
	return registry
}

// No step here has a retry behind it, so only a watch can bring it about.
func TestWatches(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.options.JoinTimeout = nil
	registry := w.startManager()
	c := w.draftCluster("demo", domainA)
	c.infra.Labels = nil
	m := c.draftMachine("worker", func(s *subject) { s.csm.Labels = nil })
	says := func(text string) {
		t.Helper()
		c.until("Ready says "+text, func() bool { return strings.Contains(conditions.GetMessage(m.get(), clusterv1.ReadyCondition), text) })
	}
	c.create(m.csm)
	says("a Machine")
	c.create(m.machine)
	says("Cluster demo to exist")
	c.edit(m.csm, func() { m.csm.Labels = m.machine.Labels })
	c.create(c.cluster)
	says("to have a CloudStackCluster")
	c.create(c.infra)
	says("demo-infra")
	c.publish()
	m.running().verdict(infrav1.WaitingForControlPlaneReason)
	c.initialize()
	m.verdict(infrav1.WaitingForNodeReason)

	c.useAccount(simulator.OtherAccount)
	m.reports(infrav1.InstanceObservedCondition, infrav1.WrongAccountReason)
	c.useAccount(simulator.DomainAdminAccount)
	m.observed()

	other := c.condition("Other", metav1.ConditionTrue, "Kept")
	c.editStatus(m.machine, func() { conditions.Set(m.machine, other) })
	c.addHealthCheck("quick", 2)
	m.verdict(infrav1.JoinTimeoutReason)
	c.Expect(m.requested()).To(BeTrue())
	c.Expect(conditions.Has(m.machine, other.Type)).To(BeTrue(), "a condition that the cache trims is kept")
	c.pause(true)
	m.verdict(infrav1.PausedReason)
	c.Expect(m.requested()).To(BeFalse())
	c.editStatus(m.machine, func() { m.machine.Status.NodeRef.Name = "worker" })
	c.pause(false)
	m.verdict(infrav1.JoinedReason)
	series := func() (int, error) { return testutil.GatherAndCount(registry) }
	c.Eventually(series, patience, "50ms").Should(Equal(1))

	m.remove()
	c.delete(c.cluster)
	c.Eventually(series, patience, "50ms").Should(BeZero())
	c.Expect(c.sim.History()).To(ConsistOf(HaveField("Expunged", true)))
}

func TestSixWorkersAtOnceLandTwoTwoAndTwo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.sim.Configure(func(s *simulator.Settings) { s.BootTime = 200 * time.Millisecond })
	before := w.sim.Inventory()
	w.startManager()
	c := w.draftCluster("demo", domainA, domainB, domainC)
	c.create(c.cluster)
	c.create(c.infra)
	workers := c.newMachines(6, withAffinity(infrav1.AffinityAnti))
	workers[5].unready(infrav1.WaitingForClusterReason)
	c.publish()

	c.Expect(zonesOf(workers)).To(Equal(map[string]int{simulator.ZoneA: 2, simulator.ZoneB: 2, simulator.ZoneC: 2}))
	c.Expect(c.sim.AffinityGroups()).To(And(HaveLen(3), HaveEach(And(HaveField("VMIDs", HaveLen(2)), HaveField("Overlapped", false)))))
	for _, m := range workers {
		m.startDeletion()
	}
	for _, m := range workers {
		m.gone()
	}
	c.Expect(before.Diff(c.sim.Inventory())).To(BeEmpty())
	c.Expect(c.sim.Count(deployCall)).To(Equal(6))
}

func TestOnlyMachinesWithTheWatchFilterLabelAreReconciled(t *testing.T) {
	t.Parallel()
	c := runningCluster(t, domainA)
	c.options.WatchFilterValue = "blue"
	c.restart()
	m := c.newMachine("worker", func(s *subject) { s.csm.Labels[clusterv1.WatchLabel] = "green" })
	c.rounds(5)
	c.Expect(c.writes.Load()).To(BeZero())
	c.Expect(c.sim.History()).To(BeEmpty())

	c.edit(m.csm, func() { m.csm.Labels[clusterv1.WatchLabel] = "blue" })
	m.running()
}
