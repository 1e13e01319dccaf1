package cluster_test

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

func TestTeardownWaitsForMachinesButNotForTheCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	before := w.sim.Inventory()
	c := w.newCluster("demo", isolatedSpec())
	c.converge()
	first := c.addNode("first", "a", true)
	c.converge()

	w.delete(c.owner)
	w.delete(c.stub())
	c.reports(clusterv1.ReadyCondition, infrav1.ClusterWaitingForMachinesReason)
	w.Expect(c.backends(6443, outsider)).To(ConsistOf(first.id))
	c.removeNodes(first)
	c.gone()
	w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
}

func TestASharedNetworkClusterIsDeletedWithoutCloudStack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c := w.newCluster("demo", sharedSpec())
	c.converge()
	w.sim.ResetCalls()
	c.tearDown()
	w.Expect(w.sim.Calls()).To(BeEmpty())
}

func TestANetworkBlockedByVMs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	before := w.sim.Inventory()
	c := w.newCluster("demo", isolatedSpec())
	c.converge()
	vm := w.sim.AddVM(simulator.VM{Name: "bastion", Network: "guests"})
	w.delete(c.stub())
	w.Expect(c.reports(clusterv1.ReadyCondition, infrav1.ClusterNetworkInUseReason)).To(ContainSubstring("bastion"))
	w.Expect(w.sim.CanReachOut(vm)).To(BeTrue())

	w.Expect(w.sim.DestroyVM(vm)).To(Succeed())
	c.until("it blames Destroyed VMs", func(infra *infrav1.CloudStackCluster, _ ctrl.Result) bool {
		blames, _ := ContainElement(HaveField("Message", ContainSubstring("not yet expunged"))).Match(infra.Status.Conditions)
		return blames
	})
	w.sim.Sweep()
	c.gone()
	w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
}

func TestRemovingTheCreatedTagKeepsANetwork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c := w.newCluster("demo", isolatedSpec())
	c.converge()
	w.sim.Tag(simulator.KindNetwork, "guests", map[string]string{"created_by_CAPC": ""})
	c.recheck().converge()
	c.tearDown()
	w.Expect(w.sim.Networks()).To(ContainElement(And(HaveField("Name", "guests"), HaveField("Tags", BeEmpty()))))
}

func TestAnAddressWithAUsersRuleStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.sim.AddNetwork(simulator.Network{Name: "guests"})
	c := w.newCluster("demo", isolatedSpec())
	host := c.converge().Spec.ControlPlaneEndpoint.Host
	theirs := w.sim.AddLoadBalancer(simulator.LoadBalancer{Name: "web", Address: host, PublicPort: 80, PrivatePort: 80})
	c.tearDown()
	w.Expect(w.sim.LoadBalancers()).To(ConsistOf(HaveField("ID", theirs)))
}

func TestWhatClustersShareGoesWithTheLast(t *testing.T) {
	t.Parallel()
	for _, k := range kinds {
		if !k.interrupted || !k.balanced {
			continue
		}
		for order, together := range map[string]bool{"in turn": false, "together": true} {
			t.Run(k.name+", "+order, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				spec := k.spec(w)
				before := w.sim.Inventory()
				creator := w.newCluster("creator", spec)
				creator.converge()
				other := w.newCluster("other", withHost(spec, ""))
				w.Expect(other.converge().Status.Domains[0].NetworkID).To(Equal(creator.get().Status.Domains[0].NetworkID))

				if together {
					w.delete(creator.stub())
					w.delete(other.stub())
					creator.until("both are gone", func(infra *infrav1.CloudStackCluster, _ ctrl.Result) bool {
						other.step()
						return infra == nil && !w.exists(other.stub())
					})
				} else {
					first := other.addNode("first", "a", true)
					other.converge()
					creator.tearDown()
					w.Expect(w.sim.CanReachOut(first.id)).To(BeTrue())
					w.Expect(other.backends(6443, outsider)).To(ConsistOf(first.id))
					other.removeNodes(first)
					other.tearDown()
				}
				w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
			})
		}
	}
}

func TestKubernetesService(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	spec := sharedSpec()
	spec.SyncWithACS = new(true)
	w.reconciler.SyncKubernetesService = false
	c := w.newCluster("demo", spec)
	c.reports(infrav1.KubernetesServiceSyncedCondition, infrav1.ClusterSyncDisabledReason)
	w.Expect(c.get()).To(beReady())
	w.Expect(w.mutations()).To(BeEmpty())

	w.restart()
	fault := w.sim.Inject(simulator.Fault{Command: "createKubernetesCluster", Effect: simulator.Fail(432, "not available")})
	c.reports(infrav1.KubernetesServiceSyncedCondition, infrav1.ForbiddenReason)
	w.Expect(c.get()).To(beReady())
	fault.Clear()

	first, worker := c.addNode("first", "a", true), c.addNode("worker", "a", false)
	status := c.converge().Status
	w.Expect(w.sim.KubernetesClusters()).To(ConsistOf(And(
		HaveField("ID", status.CloudStackClusterID), HaveField("Name", "demo - demo-infra - "+status.ClusterID),
		HaveField("VMIDs", ConsistOf(first.id, worker.id)), HaveField("ControlIDs", ConsistOf(first.id)))))

	c.change(func(infra *infrav1.CloudStackCluster) { infra.Spec.SyncWithACS = nil })
	c.until("the entry is gone", func(infra *infrav1.CloudStackCluster, _ ctrl.Result) bool {
		return infra.Status.CloudStackClusterID == ""
	})
	w.Expect(w.sim.KubernetesClusters()).To(BeEmpty())
	w.Expect(w.sim.VMs()).To(And(HaveLen(2), HaveEach(HaveField("State", simulator.Running))))
}

func TestKubernetesServiceNeverHoldsADeletion(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	spec := sharedSpec()
	spec.SyncWithACS = new(true)
	c := w.newCluster("demo", spec)
	c.converge()
	fault := w.sim.Inject(simulator.Fault{Command: "deleteKubernetesCluster", Effect: simulator.FailJob(530, "broken")})
	c.tearDown()
	w.Expect(fault.Hits()).To(BeNumerically(">", 1))
}

func TestAnAddressIsReleasedAfterItsTierWasDeletedByHand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.sim.AddVPC(simulator.VPC{Name: "main", CIDR: "10.9.0.0/16"})
	before := w.sim.Inventory()
	c := w.newCluster("demo", vpcSpec())
	c.converge()
	w.Expect(w.sim.Delete(simulator.KindNetwork, "guests")).To(Succeed())
	w.sim.SetLimit(simulator.KindAccount, simulator.UserAccount, simulator.LimitNetworks, 0)
	c.recheck().reports(infrav1.FailureDomainsReadyCondition, infrav1.QuotaExceededReason)
	w.sim.SetLimit(simulator.KindAccount, simulator.UserAccount, simulator.LimitNetworks, simulator.Unlimited)
	c.tearDown()
	w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
}
