package machine

import (
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

func TestEachAffinityGetsItsTypeOfGroup(t *testing.T) {
	t.Parallel()
	c := runningCluster(t, domainA)
	c.Expect(c.newMachine("none", withAffinity("No")).running().vm().AffinityGroups).To(BeEmpty())
	for affinity, groupType := range map[infrav1.Affinity]string{
		"Pro": simulator.HostAffinity, "ANTI": simulator.HostAntiAffinity, "soft-pro": simulator.SoftHostAffinity, "soft-anti": simulator.SoftHostAntiAffinity,
	} {
		vm := c.newMachine(string(affinity.Canonical()), withAffinity(affinity)).running().vm()
		c.Expect(c.sim.AffinityGroups()).To(ContainElement(And(HaveField("Type", groupType), HaveField("VMIDs", ConsistOf(vm.ID)))))
	}
}

func TestAManagedGroupGoesWithItsLastMachine(t *testing.T) {
	t.Parallel()
	c := runningCluster(t, domainA, domainB)
	c.useAccount(simulator.UserAccount)
	anti := withAffinity(infrav1.AffinityAnti)
	pair := c.newMachines(2, anti, pinnedTo("a"))
	others := []*subject{c.newMachine("elsewhere", anti, pinnedTo("b")), c.newMachine("control", anti, pinnedTo("a"), inControlPlane)}
	zonesOf(append(others, pair...))
	c.Expect(c.sim.AffinityGroups()).To(ConsistOf(HaveField("VMIDs", HaveLen(2)), HaveField("VMIDs", HaveLen(1)), HaveField("VMIDs", HaveLen(1))))

	pair[0].remove()
	c.Expect(pair[1].vm().AffinityGroups).To(HaveLen(1))
	pair[1].remove()
	c.Expect(c.sim.AffinityGroups()).To(HaveLen(2))
}

func TestAGroupThatIsGivenOrInUseIsKept(t *testing.T) {
	t.Parallel()
	c := runningCluster(t, domainA)
	id := c.sim.AddAffinityGroup(simulator.AffinityGroup{Name: "given", Owner: admin})
	given := c.newMachine("given", func(s *subject) { s.csm.Spec.AffinityGroupIDs = []string{id} }).running()
	c.Expect(given.vm().AffinityGroups).To(ConsistOf("given"))
	managed := c.newMachine("managed", withAffinity(infrav1.AffinityPro)).running()
	c.sim.AddVM(simulator.VM{Name: "guest", Owner: admin, AffinityGroups: managed.vm().AffinityGroups})

	given.remove()
	managed.remove()
	c.Expect(c.sim.AffinityGroups()).To(HaveLen(2))
}

func TestAGroupDeletedByHand(t *testing.T) {
	t.Parallel()
	c := runningCluster(t, domainA)
	before := c.sim.Inventory()
	first := c.newMachine("first", withAffinity(infrav1.AffinityAnti)).running()
	name := first.record().AffinityGroup
	c.Expect(c.sim.Delete(simulator.KindAffinityGroup, name)).To(Succeed())

	second := c.newMachine("second", withAffinity(infrav1.AffinityAnti)).running()
	c.Expect(second.vm().AffinityGroups).To(ConsistOf(name))
	c.Expect(c.sim.Delete(simulator.KindAffinityGroup, name)).To(Succeed())
	first.remove()
	second.remove()
	c.Expect(before.Diff(c.sim.Inventory())).To(BeEmpty())
}

func TestDeploysIntoAStrictGroupTakeTurnsAcrossARestart(t *testing.T) {
	t.Parallel()
	c := runningCluster(t, domainA)
	starting := c.inject(deployCall, 0, simulator.StickStarting(0))
	strict := c.newMachines(3, withAffinity(infrav1.AffinityAnti))
	soft := []*subject{c.newMachine("soft-0", withAffinity(infrav1.AffinitySoftAnti)), c.newMachine("soft-1", withAffinity(infrav1.AffinitySoftAnti))}
	strict[2].unready(infrav1.WaitingForAffinityGroupReason)
	c.restart()
	c.rounds(3)
	c.Expect(c.sim.VMs()).To(HaveLen(1 + len(soft)))

	starting.Clear()
	zonesOf(strict)
	c.Expect(c.sim.AffinityGroups()).To(ContainElement(And(HaveField("VMIDs", HaveLen(3)), HaveField("Overlapped", false))))
}

func TestNoVMEntersAGroupThatIsBeingDeleted(t *testing.T) {
	t.Parallel()
	c := runningCluster(t, domainA)
	old := c.newMachine("old", withAffinity(infrav1.AffinitySoftAnti)).running()
	deletion := c.inject("deleteAffinityGroup", 0, simulator.HoldJob())
	old.startDeletion()
	c.until("the group's deletion is queued", func() bool { return deletion.Hits() > 0 })
	young := c.newMachine("young", withAffinity(infrav1.AffinitySoftAnti))
	young.unready(infrav1.WaitingForAffinityGroupReason)
	c.rounds(3)
	c.Expect(c.sim.VMs()).To(BeEmpty())

	deletion.Clear()
	old.gone()
	c.Expect(young.running().vm().AffinityGroups).To(HaveLen(1))
	c.Expect(deletion.Hits()).To(Equal(1))

	failing := c.inject("deleteAffinityGroup", 0, simulator.FailJob(530, "the database is busy"))
	young.startDeletion()
	c.Expect(young.unready(infrav1.CloudStackErrorReason)).To(ContainSubstring("the database is busy"))
	failing.Clear()
	young.gone()
	c.Expect(c.sim.AffinityGroups()).To(BeEmpty())
}
