package placement_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/placement"
)

const cooldown = 15 * time.Minute

var (
	now    = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	policy = placement.Policy{Cooldown: cooldown, Now: now}

	once         = placement.Strikes{Count: 1, At: now}
	failing      = placement.Strikes{Count: 2, At: now}
	cooled       = placement.Strikes{Count: 5, ControlPlane: 5, At: now.Add(-cooldown)}
	controlPlane = placement.Strikes{Count: 2, ControlPlane: 2, At: now}
)

type domains = []placement.Domain

func TestRank(t *testing.T) {
	for name, tc := range map[string]struct {
		domains   domains
		refusedBy string
		want      []string
	}{
		"none":                      {nil, "", []string{}},
		"least used, then by name":  {domains{{Name: "c"}, {Name: "a", Machines: 1}, {Name: "b"}}, "", []string{"b", "c", "a"}},
		"one failure is forgiven":   {domains{{Name: "a", Strikes: once}, {Name: "b", Machines: 1}}, "", []string{"a", "b"}},
		"two are not":               {domains{{Name: "a", Strikes: failing}, {Name: "b", Machines: 9}}, "", []string{"b"}},
		"until it has cooled":       {domains{{Name: "a", Strikes: cooled}, {Name: "b", Machines: 1}}, "", []string{"a", "b"}},
		"the last is never avoided": {domains{{Name: "a", Strikes: failing}}, "a", []string{"a"}},
		"nor are all":               {domains{{Name: "a", Machines: 1, Strikes: failing}, {Name: "b", Strikes: failing}}, "", []string{"b", "a"}},
		"a refusal goes last":       {domains{{Name: "a"}, {Name: "b", Machines: 3}}, "a", []string{"b", "a"}},
		"full domains take turns": {
			domains{{Name: "a", Strikes: failing}, {Name: "b", Strikes: failing}, {Name: "c", Machines: 9, Strikes: failing}},
			"b", []string{"c", "a", "b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(policy.Rank(tc.domains, tc.refusedBy)).To(Equal(tc.want))
		})
	}
}

func TestAvoidedByControlPlane(t *testing.T) {
	g := NewWithT(t)
	beside := func(d placement.Domain) map[string]time.Time {
		d.Name = "a"
		return policy.AvoidedByControlPlane(domains{d, {Name: "b"}})
	}
	g.Expect(beside(placement.Domain{Strikes: controlPlane})).To(Equal(map[string]time.Time{"a": now.Add(cooldown)}))
	g.Expect(beside(placement.Domain{Strikes: controlPlane, HasMember: true})).To(BeEmpty(), "it would be drained")
	g.Expect(beside(placement.Domain{Strikes: failing})).To(BeEmpty(), "only workers failed")
	g.Expect(beside(placement.Domain{Strikes: cooled})).To(BeEmpty())
	g.Expect(policy.AvoidedByControlPlane(domains{{Name: "a", Strikes: controlPlane}})).To(BeEmpty(), "it is the last")
}

func TestStrikes(t *testing.T) {
	g := NewWithT(t)
	var s placement.Strikes
	strike := func(f placement.Failure, after time.Duration) placement.Strikes {
		f.At = now.Add(after)
		s = s.With(f, cooldown)
		return s
	}
	first := strike(placement.Failure{Machine: "a"}, 0)
	g.Expect(first.Count).To(Equal(1))
	g.Expect(first.ByOthers("a")).To(BeFalse())
	g.Expect(first.ByOthers("b")).To(BeTrue())
	g.Expect(strike(placement.Failure{Machine: "a"}, time.Minute)).To(Equal(first), "a machine counts once")

	full := strike(placement.Failure{Machine: "a", NoCapacity: true}, time.Minute)
	g.Expect(full.Count).To(BeNumerically(">=", 2), "a full zone needs no second machine")
	g.Expect(strike(placement.Failure{Machine: "b", NoCapacity: true}, 2*time.Minute)).To(Equal(full), "nor a write for each refusal")
	g.Expect(strike(placement.Failure{Machine: "c", NoCapacity: true, ControlPlane: true}, 3*time.Minute).ControlPlane).To(Equal(2))
	g.Expect(strike(placement.Failure{Machine: "a"}, time.Hour).At).To(Equal(now.Add(time.Hour)), "after cooling, one failure closes it again")

	for _, name := range []string{"d", "e", "f", "g", "h"} {
		strike(placement.Failure{Machine: name}, time.Hour)
	}
	g.Expect(s.Machines).To(Equal([]string{"e", "f", "g", "h"}))
}
