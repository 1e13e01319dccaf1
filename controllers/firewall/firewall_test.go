package firewall_test

import (
	"context"
	"testing"

	"github.com/golang/mock/gomock"
	. "github.com/onsi/gomega"
	"k8s.io/utils/clock"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/firewall"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/holdings"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/provision"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/mocks"
)

func tcp(start, end int, cidrs ...string) cloud.Traffic {
	return cloud.Traffic{Protocol: cloud.ProtocolTCP, StartPort: start, EndPort: end, CIDRs: cidrs}
}

func TestApplyToAnACLList(t *testing.T) {
	const office, all = "192.0.2.0/24", firewall.Everywhere
	ours := map[string]string{"created_by_CAPC": "1", "CAPC_cluster_us": "1"}
	theirs := map[string]string{"created_by_CAPC": "1", "CAPC_cluster_them": "1"}
	for name, test := range map[string]struct {
		rules   []cloud.ACLRule
		sources []string
		creates string
		deletes bool
		refusal string
		capc    *holdings.Inheritance
	}{
		"empty":                         {creates: all},
		"a user's range covers it":      {rules: []cloud.ACLRule{{Traffic: tcp(6000, 7000, all)}}},
		"a user's range misses it":      {rules: []cloud.ACLRule{{Traffic: tcp(6000, 6442, all)}}, creates: all},
		"a user narrowed the port":      {rules: []cloud.ACLRule{{Traffic: tcp(6443, 6443, office)}}},
		"a user's range admits a few":   {rules: []cloud.ACLRule{{Traffic: tcp(0, 0, office)}}, creates: all},
		"and did so under CAPC":         {rules: []cloud.ACLRule{{Traffic: tcp(0, 0, office)}}, capc: &holdings.Inheritance{}},
		"a user's egress rule":          {rules: []cloud.ACLRule{{Traffic: cloud.Traffic{Egress: true, Protocol: cloud.ProtocolAll}}}, creates: all},
		"another cluster's wider range": {rules: []cloud.ACLRule{{Traffic: tcp(6000, 7000, all), Tags: theirs}}, creates: all},
		"denied first": {rules: []cloud.ACLRule{
			{Number: 2, Traffic: tcp(6443, 6443, all)}, {Number: 1, Deny: true, Traffic: tcp(0, 0, all)},
		}, refusal: "denies"},
		"denied only afterwards": {rules: []cloud.ACLRule{
			{Number: 2, Deny: true, Traffic: tcp(0, 0, all)}, {Number: 1, Traffic: tcp(6443, 6443, all)},
		}},
		"the old rule stays until the new one is there": {rules: []cloud.ACLRule{{Traffic: tcp(6443, 6443, all), Tags: ours}}, sources: []string{office}, creates: office},
		"and then goes": {rules: []cloud.ACLRule{
			{ID: "old", Traffic: tcp(6443, 6443, all), Tags: ours}, {Traffic: tcp(6443, 6443, office), Tags: ours},
		}, sources: []string{office}, deletes: true},
		"a user's rule admits more": {rules: []cloud.ACLRule{{Traffic: tcp(6443, 6443, all)}}, sources: []string{office}, refusal: "allowedCIDRs cannot take effect"},
	} {
		t.Run(name, func(t *testing.T) {
			g, client := NewWithT(t), mocks.NewMockClient(gomock.NewController(t))
			client.EXPECT().ACLRules(gomock.Any(), "list").Return(test.rules, nil)
			if test.creates != "" {
				client.EXPECT().CreateACLRule(gomock.Any(), cloud.ACLRule{ACLID: "list", Traffic: tcp(6443, 6443, test.creates)})
			}
			if test.deletes {
				client.EXPECT().DeleteACLRule(gomock.Any(), "old")
			}
			session := &provision.Session{
				Cloud: client, Record: &holdings.Record{ClusterID: "us", CAPC: test.capc}, Jobs: &provision.Jobs{}, Clock: clock.RealClock{},
				Save: func(context.Context) error { return nil },
			}
			err := firewall.Apply(t.Context(), session, firewall.ACL("list"), firewall.Policy{Ports: []int{6443}, Sources: test.sources})
			if test.refusal != "" {
				g.Expect(err).To(And(MatchError(cloud.ErrInvalid), MatchError(ContainSubstring(test.refusal))))
			} else {
				g.Expect(provision.Failed(err)).To(BeFalse(), "%v", err)
			}
		})
	}
}

func TestSources(t *testing.T) {
	NewWithT(t).Expect(firewall.Sources("192.0.2.9/24", "", "192.0.2.0/24", "198.51.100.4", "2001:db8::1", "2001:db8::/32")).
		To(Equal([]string{"192.0.2.0/24", "198.51.100.4/32"}))
}
