package cluster_test

import (
	"context"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

// copyOf keeps what a move or a backup does: neither the UID nor the status.
func copyOf(source *infrav1.CloudStackCluster) func(*infrav1.CloudStackCluster) {
	return func(infra *infrav1.CloudStackCluster) {
		infra.Annotations, infra.Finalizers = source.Annotations, source.Finalizers
	}
}

func TestAMovedClusterReleasesWhatItCreated(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	before := w.sim.Inventory()
	c := w.newCluster("demo", vpcSpec())
	source := c.converge()
	w.sim.ResetCalls()

	c.pause(true)
	w.delete(c.stub())
	c.recheck().step()
	w.Expect(c.get()).To(haveTrue(clusterv1.PausedCondition))
	c.change(func(infra *infrav1.CloudStackCluster) { infra.Finalizers = nil })
	w.delete(c.owner)
	w.Expect(w.sim.Calls()).To(BeEmpty())

	w.restart()
	moved := w.newCluster("demo", source.Spec, copyOf(source))
	w.Expect(moved.converge().Status.ClusterID).To(Equal(source.Status.ClusterID))
	w.Expect(w.mutations()).To(BeEmpty())
	moved.tearDown()
	w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
}

func TestACopyOfAManifestIsAnotherCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	source := w.newCluster("demo", isolatedSpec()).converge()
	before := w.sim.Inventory()
	clone := w.newCluster("clone", source.Spec, copyOf(source))
	clone.reports(clusterv1.ReadyCondition, infrav1.ConflictReason)
	w.Expect(clone.get().Status.ClusterID).NotTo(Equal(source.Status.ClusterID))
	clone.tearDown()
	w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
}

func TestAClusterRecreatedUnderItsNameHasANewID(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c := w.newCluster("demo", sharedSpec())
	id := c.converge().Status.ClusterID
	c.tearDown()
	w.delete(c.owner)
	w.Expect(w.newCluster("demo", sharedSpec()).converge().Status.ClusterID).To(And(MatchRegexp("^[0-9a-f]{16}$"), Not(Equal(id))))
}

func TestLostAnnotationsAreRestored(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	before := w.sim.Inventory()
	c := w.newCluster("demo", isolatedSpec())
	whole := c.converge().Annotations
	for _, damaged := range []map[string]string{nil, {infrav1.NonceAnnotation: "other", infrav1.ResourcesAnnotation: "{"}} {
		c.change(func(infra *infrav1.CloudStackCluster) { infra.Annotations = damaged })
		w.restart()
		w.Expect(c.converge().Annotations).To(Equal(whole))
	}
	c.change(func(infra *infrav1.CloudStackCluster) { infra.Annotations = nil })
	c.tearDown()
	w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
}

func TestADamagedRecordWithNoBackupHolds(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c := w.newCluster("demo", isolatedSpec(), func(infra *infrav1.CloudStackCluster) {
		infra.Annotations = map[string]string{infrav1.ResourcesAnnotation: "{"}
	})
	_, err := w.reconciler.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(c.stub())})
	w.Expect(err).To(MatchError(ContainSubstring("is damaged")))
	w.Expect(c.get().Status.Conditions).To(ContainElement(HaveField("Message", ContainSubstring(infrav1.ResourcesAnnotation))))
	w.Expect(c.get().Annotations).To(HaveKeyWithValue(infrav1.ResourcesAnnotation, "{"))
	w.Expect(w.sim.Calls()).To(BeEmpty())
}

func TestClustersThatAreNotOursGetNoWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	external := w.newCluster("external", isolatedSpec(), func(infra *infrav1.CloudStackCluster) {
		infra.Annotations = map[string]string{clusterv1.ManagedByAnnotation: "terraform"}
		infra.Labels = map[string]string{clusterv1.WatchLabel: "mine"}
	})
	w.reconciler.WatchFilterValue = "mine"
	for _, c := range []*subject{external, w.newCluster("unlabelled", isolatedSpec())} {
		version := c.get().ResourceVersion
		w.Expect(c.step()).To(BeZero())
		w.Expect(c.get().ResourceVersion).To(Equal(version))
	}
	w.Expect(w.sim.Calls()).To(BeEmpty())
}

func TestAtRest(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		spec               infrav1.CloudStackClusterSpec
		minCalls, maxCalls int
		catalogTTL         time.Duration
	}{
		// The catalog goes by the real clock. A shared network is checked so seldom that it has expired by then.
		"shared":   {sharedSpec(), 1, 2, time.Nanosecond},
		"isolated": {isolatedSpec(), 1, 6, time.Hour},
		"VPC":      {vpcSpec(), 1, 8, time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.reconciler.Credentials.Connector = cloud.NewConnector(cloud.Options{CatalogTTL: test.catalogTTL})
			c := w.newCluster("demo", test.spec)
			c.converge()
			c.addNode("first", "a", true)
			c.converge()
			c.step()

			w.sim.ResetCalls()
			c.addNode("worker", "a", false)
			c.change(func(infra *infrav1.CloudStackCluster) { infra.Annotations[infrav1.RemediationAnnotation] = "{}" })
			c.step()
			w.Expect(w.sim.Calls()).To(BeEmpty())

			version := c.get().ResourceVersion
			c.recheck().step()
			w.Expect(w.sim.Count()).To(And(BeNumerically(">=", test.minCalls), BeNumerically("<=", test.maxCalls)), "%v", w.sim.Counts())
			w.Expect(c.get().ResourceVersion).To(Equal(version))
		})
	}
}

func TestClustersOnOneSharedNetworkShareItsCheck(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	clusters := []*subject{w.newCluster("one", sharedSpec()), w.newCluster("two", sharedSpec()), w.newCluster("three", sharedSpec())}
	for _, c := range clusters {
		c.converge()
	}
	w.sim.ResetCalls()
	for _, c := range clusters {
		c.recheck().step()
	}
	w.Expect(w.sim.Counts()).To(Equal(map[string]int{"listNetworks": 1}))
}

func TestAnnotationsWrittenDuringAReconcileSurvive(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c := w.newCluster("demo", isolatedSpec())
	patch := client.RawPatch(client.Merge.Type(), []byte(`{"metadata":{"annotations":{"`+infrav1.InitializedAnnotation+`":"true"}}}`))
	w.sim.AfterCall(func(call simulator.Call) {
		if call.Command == "createNetwork" {
			if err := kube.Patch(t.Context(), c.stub(), patch); err != nil {
				t.Error(err)
			}
		}
	})
	w.Expect(c.converge().Annotations).To(HaveKey(infrav1.InitializedAnnotation))
}

func TestAClusterDeletedBeforeItHasTheFinalizerCreatesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c := w.newCluster("demo", isolatedSpec(), func(infra *infrav1.CloudStackCluster) { infra.Finalizers = []string{"example.com/backup"} })
	deleteOnce := sync.OnceFunc(func() { w.delete(c.stub()) })
	w.reconciler.APIReader = interceptor.NewClient(kube, interceptor.Funcs{
		Get: func(ctx context.Context, reader client.WithWatch, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
			defer deleteOnce()
			return reader.Get(ctx, key, into, opts...)
		},
	})
	_, err := w.reconciler.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(c.stub())})
	w.Expect(err).To(MatchError(ContainSubstring("just been deleted")))
	c.step()
	w.Expect(w.mutations()).To(BeEmpty())
}

func TestDomainsOnTwoEndpoints(t *testing.T) {
	t.Parallel()
	w, far := newWorld(t), newWorld(t)
	before, farBefore := w.sim.Inventory(), far.sim.Inventory()
	spec := isolatedSpec()
	spec.FailureDomains = append(spec.FailureDomains, domain("far", simulator.ZoneA, infrav1.Network{Name: "guests"}))
	spec.FailureDomains[1].ACSEndpoint.Namespace = far.namespace
	c := w.newCluster("demo", spec)
	domains := c.converge().Status.Domains
	for i, sim := range []*simulator.Simulator{w.sim, far.sim} {
		w.Expect(domains[i].NetworkID).To(Equal(sim.ID(simulator.KindNetwork, "guests")))
	}
	w.Expect(far.sim.LoadBalancers()).To(BeEmpty())

	c.tearDown()
	w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
	w.Expect(farBefore.Diff(far.sim.Inventory())).To(BeEmpty())
}
