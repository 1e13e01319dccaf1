package main

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestPercentileIsByNearestRank(t *testing.T) {
	var samples []time.Duration
	for i := range time.Duration(200) {
		samples = append(samples, 200-i)
	}
	g := NewWithT(t)
	g.Expect(percentile(samples, 99)).To(BeEquivalentTo(198))
	g.Expect(percentile(samples, 50)).To(BeEquivalentTo(100))
	g.Expect(percentile(samples[:3], 99)).To(BeEquivalentTo(200))
}

func TestTheBusiestProgramsAreThoseOfThePhase(t *testing.T) {
	before := usage{hostAll: 100, programs: map[string]float64{"etcd": 50, "manager": 1, "kube-apiserver": 10}}
	after := usage{hostAll: 200, programs: map[string]float64{"etcd": 54, "manager": 11, "kube-apiserver": 70, "new": 5}}
	NewWithT(t).Expect(after.busiestSince(before)).To(Equal("kube-apiserver 60%, manager 10%, new 5%"))
}

func TestMachinesAreSpreadOverClusters(t *testing.T) {
	o := options{machines: 11, clusters: 3}
	NewWithT(t).Expect([]int{o.workers(0), o.workers(1), o.workers(2)}).To(Equal([]int{3, 3, 2}))
}

func TestBadOptionsAreRefused(t *testing.T) {
	for arg, cause := range map[string]string{"-clusters=101": "each needs a machine", "-driver=fake": "real or light", "-rest=0": "above zero", "500": "unexpected"} {
		_, err := parseOptions([]string{arg})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}

func TestAFactDatesFromTheFirstWriteThatStoredIt(t *testing.T) {
	g, log := NewWithT(t), newAuditLog("")
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for second, w := range []struct {
		user, resource, patch string
		code                  int
	}{
		{"capi", "machines", `{"spec":{"bootstrap":{"dataSecretName":"m"}}}`, 200},
		{managerUser, "cloudstackmachines", `{"status":{"initialization":{"provisioned":true}}}`, 409},
		{managerUser, "cloudstackmachines", `{"status":{"initialization":{"provisioned":true}}}`, 200},
		{managerUser, "cloudstackmachines", `{"status":{"initialization":{"provisioned":true}}}`, 200},
	} {
		g.Expect(log.record(fmt.Appendf(nil, `{"user":{"username":%q},"objectRef":{"resource":%q,"name":"m"},"requestObject":%s,
			"responseStatus":{"code":%d},"stageTimestamp":"2030-01-01T00:00:0%d.000000Z"}`, w.user, w.resource, w.patch, w.code, second))).To(Succeed())
	}
	g.Expect(log.timelines()["m"].bootstrapped).To(BeTemporally("==", start))
	g.Expect(log.timelines()["m"].provisioned).To(BeTemporally("==", start.Add(2*time.Second)))
	g.Expect(log.writesSince(start.Add(-time.Second))).To(HaveLen(3), "a write that failed counts, and another user's does not")
}
