package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/guest"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/process"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

// wipeStatus leaves every object as a restore from a backup would.
func wipeStatus(c *cluster) {
	GinkgoHelper()
	c.SetPaused(true)
	for _, machine := range c.Machines() {
		for _, object := range []conditioned{machine, c.InfraMachine(machine)} {
			Eventually(c.Condition(object, clusterv1.PausedCondition)).Should(HaveField("Status", metav1.ConditionTrue))
		}
	}
	for _, object := range must(c.clusterObjects()) {
		Expect(c.Client.Status().Patch(ctx, &object, client.RawPatch(types.MergePatchType, []byte(`{"status":null}`)))).To(Succeed())
	}
	c.SetPaused(false)
}

var _ = Describe("A deadline", SpecPriority(1), func() {
	const timeout = 12 * time.Second

	It("that passes during an outage or a pause costs no machine until that has ended", func() {
		s := newScenario()
		c := s.CreateCluster()
		c.WaitJoined(1)

		By("passing while the workload API is down")
		late, joining := c.AddFaultyWorker(guest.JoinOnRelease())
		endOutage := s.Cloud.Guests.Outage(c.Endpoint())
		joining.Release()
		c.SetJoinTimeout(late, timeout.String())
		c.WaitVerdict(late, infrav1.WorkloadAPIUnreachableReason, "")
		s.ExpectLostOnly(c.VM(late).Booted.Add(timeout))
		c.ExcuseLateGuest(late, time.Now().Add(timeout))
		endOutage()
		c.WaitJoined(2)

		By("passing while the Cluster is paused")
		stuck := c.AddStuckWorker()
		c.SetPaused(true)
		c.WaitVerdict(stuck, infrav1.PausedReason, "")
		c.SetJoinTimeout(stuck, timeout.String())
		s.ExpectLostOnly(time.Now().Add(timeout))

		By("starting again after the pause, and passing while CloudStack is down")
		outage := s.Cloud.Inject(simulator.Fault{Effect: simulator.Outage()})
		resumedAt := time.Now().Truncate(time.Second)
		c.SetPaused(false)
		c.WaitVerdict(stuck, infrav1.InstanceUnknownReason, "CloudStack gives no answer")
		deadline := c.WaitDeadline(stuck)
		Expect(deadline).To(BeTemporally(">=", resumedAt.Add(timeout)))
		s.ExpectLostOnly(deadline)

		By("having the machine replaced once CloudStack answers")
		outage.Clear()
		c.WaitReplaced(stuck, infrav1.JoinTimeoutReason)
		c.WaitJoined(3)
		Expect(s.Lost()).To(ConsistOf(stuck.Name))
	})

	It("is not held against joined machines when all status is wiped during a long outage", SpecPriority(2), func() {
		s := newScenario()
		c := s.CreateCluster(workers(1))
		for _, machine := range c.WaitJoined(2) {
			c.WaitVerdict(machine, infrav1.JoinedReason, "")
			c.SetJoinTimeout(machine, "1s")
		}
		joined := c.Workers()[0]
		stuck := c.AddStuckWorker()

		By("cutting the workload API off until Cluster API drops its cache of Nodes")
		endOutage := s.Cloud.Guests.Outage(c.Endpoint())
		c.SetJoinTimeout(stuck, "3s")
		c.WaitVerdict(stuck, infrav1.WorkloadAPIUnreachableReason, "")
		Eventually(process.Tail).WithArguments(s.Log(sandbox.CoreManager), 200, s.Namespace).WithPolling(2 * time.Second).
			Should(ContainSubstring("Disconnected"))

		By("wiping the status, so that no machine seems to have joined and the cluster seems new")
		wipeStatus(c)
		for _, machine := range c.Machines() {
			c.WaitState(machine, "Running")
		}
		s.ExpectNoMachineLost(2 * reactionTime)
		Expect(c.Machines()).To(HaveEach(HaveField("Status.NodeRef", BeZero())))
		Expect(c.Cluster().Status.Initialization.ControlPlaneInitialized).To(Or(BeNil(), HaveValue(BeFalse())))

		By("coming back without the joined worker's Node, so that only the provider remembers its join")
		Expect(c.Workload().Client().CoreV1().Nodes().Delete(ctx, joined.Status.NodeRef.Name, metav1.DeleteOptions{})).To(Succeed())
		endedAt := time.Now().Truncate(time.Second)
		endOutage()
		Expect(c.WaitReplaced(stuck, infrav1.JoinTimeoutReason).Time.Time).To(BeTemporally(">=", endedAt.Add(3*time.Second)))
		Eventually(c.Workers).Should(ContainElement(HaveField("Status.NodeRef", Not(BeZero()))))
		s.ExpectLostOnly(time.Now(), stuck)

		By("rebooting that worker, which registers again")
		Expect(s.Cloud.RestartHA(c.VM(joined).ID, time.Second)).To(Succeed())
		c.WaitJoined(3)
		Expect(s.Lost()).To(ConsistOf(stuck.Name))
		Expect(s.Cloud.History()).To(HaveLen(4))
	})
})
