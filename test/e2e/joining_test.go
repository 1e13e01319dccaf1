package e2e_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/guest"
)

var _ = Describe("A VM that runs but does not join", func() {
	It("is destroyed and replaced, if it is a worker", func() {
		s := newScenario()
		fault := s.Cloud.Guests.Inject(guest.Fault{When: guest.HasRole(guest.Worker), Times: 1, Effect: guest.NeverJoin()})
		c := s.CreateCluster(workers(2), workerTimeout(30*time.Second))
		stuck := c.WaitHit(fault)
		deadline := c.WaitDeadline(stuck)

		c.WaitRemoved(stuck)
		c.WaitJoined(3)
		Expect(c.VM(stuck).Destroyed).To(BeTemporally(">=", deadline))
		Expect(s.Lost()).To(ConsistOf(stuck.Name))
		Expect(s.Cloud.VMs()).To(HaveLen(3))
	})

	It("is destroyed and replaced, if it is the first control plane machine", func() {
		s := newScenario()
		fault := s.Cloud.Guests.Inject(guest.Fault{Times: 1, Effect: guest.NeverJoin()})
		c := s.CreateCluster()
		stuck := c.WaitHit(fault)
		c.SetJoinTimeout(stuck, "3s")

		c.WaitRemoved(stuck)
		c.WaitJoined(1)
		Expect(s.Lost()).To(ConsistOf(stuck.Name))
		Expect(s.Cloud.VMs()).To(HaveLen(1))
	})

	It("is kept if it joins just before its deadline", func() {
		const margin = 5 * time.Second
		s := newScenario()
		fault := s.Cloud.Guests.Inject(guest.Fault{When: guest.HasRole(guest.Worker), Effect: guest.JoinOnRelease()})
		c := s.CreateCluster(workers(1), workerTimeout(30*time.Second))
		worker := c.WaitHit(fault)
		deadline := c.WaitDeadline(worker)

		c.ExcuseLateGuest(worker, deadline)
		time.AfterFunc(time.Until(deadline)-margin, fault.Release)
		c.WaitJoined(2)
		s.ExpectNoMachineLost(max(0, time.Until(deadline)) + margin)
	})

	It("is held, with the reason, while its timeout annotation is malformed", func() {
		s := newScenario()
		fault := s.Cloud.Guests.Inject(guest.Fault{Times: 1, Effect: guest.NeverJoin()})
		c := s.CreateCluster()
		stuck := c.WaitHit(fault)
		for _, value := range []string{"soon", "-1s"} {
			c.SetJoinTimeout(stuck, value)
			Eventually(s.Condition(c.InfraMachine(stuck), infrav1.NodeJoinedCondition)).Should(beFalseBecause(infrav1.InvalidAnnotationReason, value))
			s.ExpectNoMachineLost(3 * time.Second)
		}

		c.SetJoinTimeout(stuck, "1s")
		c.WaitRemoved(stuck)
	})
})
