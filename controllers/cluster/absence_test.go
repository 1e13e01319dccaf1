package cluster_test

import (
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

func (w *world) listNothing(command string, times int) *simulator.Injection {
	return w.sim.Inject(simulator.Fault{Command: command, Times: times, Effect: simulator.EmptyList()})
}

func TestOneEmptyListingIsNotAbsence(t *testing.T) {
	t.Parallel()
	for command, seed := range map[string]func(*world) infrav1.CloudStackClusterSpec{
		"listNetworks":            func(*world) infrav1.CloudStackClusterSpec { return isolatedSpec() },
		"listVPCs":                func(*world) infrav1.CloudStackClusterSpec { return vpcSpec() },
		"listPublicIpAddresses":   existingIsolatedSpec,
		"listEgressFirewallRules": existingIsolatedSpec,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			spec := seed(w)
			before := w.sim.Inventory()
			c := w.newCluster("demo", spec)
			c.converge()

			w.sim.ResetCalls()
			live := w.listNothing(command, 1)
			c.recheck().converge()
			w.Expect(w.sim.Calls()).NotTo(ContainElement(HaveField("Mutates", true)))

			deleting := w.listNothing(command, 1)
			c.tearDown()
			w.Expect([]int{live.Hits(), deleting.Hits()}).To(HaveEach(1))
			w.Expect(before.Diff(w.sim.Inventory())).To(BeEmpty())
		})
	}
}

func TestANetworkWithMachinesIsNeverReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c := w.newCluster("demo", isolatedSpec())
	id := c.converge().Status.Domains[0].NetworkID
	c.addNode("worker", "a", false)
	hidden := w.listNothing("listNetworks", 0)
	w.Expect(c.recheck().reports(infrav1.FailureDomainsReadyCondition, infrav1.NotFoundReason)).To(ContainSubstring(id))
	hidden.Clear()
	w.Expect(c.converge().Status.Domains[0].NetworkID).To(Equal(id))
	w.Expect(w.sim.Count("createNetwork")).To(Equal(1))
}

func TestOneEmptyListingDoesNotDisownCAPCsRule(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	l := newLegacy(w, "")
	empty := w.listNothing("listLoadBalancerRules", 1)
	second := l.addMachine("second", "a", w.sim.AddVM(simulator.VM{Name: "second", Network: "guests"}), true)
	l.converge()
	w.Expect(empty.Hits()).To(Equal(1))
	w.Expect(l.backends(6443, outsider)).To(ConsistOf(l.first.id, second.id))
}

func TestARestoreUnderAnotherHostReleasesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	c := w.newCluster("demo", isolatedSpec())
	source := c.converge()
	c.change(func(infra *infrav1.CloudStackCluster) { infra.Finalizers = nil })
	w.delete(c.stub())
	w.delete(c.owner)
	w.sim.ResetCalls()
	restored := w.newCluster("demo", withHost(source.Spec, "api.example.com"), copyOf(source))
	w.Expect(restored.reports(infrav1.EndpointReadyCondition, infrav1.InvalidConfigurationReason)).To(ContainSubstring(source.Spec.ControlPlaneEndpoint.Host))
	w.Expect(w.mutations()).To(BeEmpty())
}

func TestOneEmptyListingDecidesNothingAboutCAPCsAffinityGroups(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	l := newLegacy(w, "").withHelpers()
	occupied := w.sim.AddAffinityGroup(simulator.AffinityGroup{Name: "AntiAffinity-occupied"})
	w.sim.AddVM(simulator.VM{Name: "stranger", AffinityGroups: []string{occupied}})
	l.addGroup("demo", occupied)
	l.removeNodes(l.first)
	groups, members := w.listNothing("listAffinityGroups", 1), w.listNothing("listVirtualMachines", 1)
	l.tearDown()
	w.Expect([]int{groups.Hits(), members.Hits()}).To(HaveEach(1))
	w.Expect(w.sim.AffinityGroups()).To(ConsistOf(HaveField("ID", occupied)))
}
