package simulator_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

func TestTheInventoryShowsEveryChange(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	c.AddNetwork(simulator.Network{Name: "net"})
	c.AddVM(simulator.VM{Name: "web", Network: "net"})
	c.AddLoadBalancer(simulator.LoadBalancer{Name: "api", Address: c.Addresses()[0].IP, PublicPort: 443, VMIDs: []string{"web"}})
	egress := c.AddFirewallRule(simulator.FirewallRule{Network: "net"})

	for _, test := range []struct {
		change func() error
		want   string
	}{
		{func() error { return c.StopVM("web") }, `^- UserVm web .*: Running .*\n\+ UserVm web .*: Stopped .*\n$`},
		{func() error { return c.StartVM("web") }, `\n\+ UserVm web .*: Running `},
		{func() error { return c.RemoveMember("api", "web") }, `^- LoadBalancer api .* of \[web\]\n\+ LoadBalancer api .* of \[\]\n$`},
		{func() error { return c.Delete(simulator.KindFirewallRule, egress) }, `^- FirewallRule \S+ of tenant-user: egress tcp \[10.1.1.0/24\] on net\n$`},
		{func() error { c.Tag(simulator.KindNetwork, "net", map[string]string{"a": "b"}); return nil }, `\n\+ Network net .*, tags map\[a:b\]\n$`},
		{func() error { c.AddVolume(simulator.Volume{Name: "pvc"}); return nil }, `^\+ Volume pvc .*attached to nothing\n$`},
	} {
		before := c.Inventory()
		c.Expect(test.change()).To(Succeed())
		c.Expect(before.Diff(c.Inventory())).To(MatchRegexp(test.want))
	}
}

func TestSeedsReadBackAndObeyTheRules(t *testing.T) {
	c := newCloud(t, simulator.Settings{})
	c.AddVPC(simulator.VPC{Name: "vpc", Owner: projectOwner, Zone: simulator.ZoneB})
	tier := simulator.Network{
		Name: "tier", Owner: projectOwner, Zone: simulator.ZoneB, Offering: simulator.TierNetworkOffering,
		CIDR: "10.0.1.0/24", VPC: "vpc", ACL: simulator.AllowACL, Tags: map[string]string{"created_by_CAPC": "1"},
	}
	tier.ID = c.AddNetwork(tier)
	c.Expect(c.Networks()).To(ContainElement(tier))

	c.AddNetwork(simulator.Network{Name: "routed", Offering: simulator.RoutedNetworkOffering})
	rule := simulator.FirewallRule{
		Purpose: simulator.RoutingEgressRule, Network: "routed",
		Traffic: simulator.Traffic{Protocol: "udp", StartPort: 53, EndPort: 54, CIDRs: []string{"192.0.2.0/24"}},
	}
	rule.ID = c.AddFirewallRule(rule)
	c.Expect(c.FirewallRules()).To(ConsistOf(rule))

	web := c.AddVM(simulator.VM{Name: "web"})
	cluster := simulator.KubernetesCluster{
		Name: "cks", Owner: simulator.Owner{Account: user}, Zone: simulator.ZoneA, VMIDs: []string{web}, ControlIDs: []string{web},
	}
	cluster.ID = c.AddKubernetesCluster(cluster)
	c.Expect(c.KubernetesClusters()).To(ConsistOf(cluster))

	c.Expect(func() { c.AddVM(simulator.VM{Name: "web"}) }).To(PanicWith(MatchError(ContainSubstring("already exists"))))
	c.Expect(c.Delete(simulator.KindVPC, "vpc")).To(MatchError(ContainSubstring("Can't delete VPC")))
	c.Expect(c.Count()).To(BeZero(), "seeds and operators are not calls")
}
