package network

import (
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

func TestAddressing(t *testing.T) {
	for name, test := range map[string]struct {
		spec                      infrav1.Network
		gateway, netmask, refusal string
	}{
		"left to CloudStack":  {},
		"gateway and netmask": {spec: infrav1.Network{Gateway: "10.1.0.9", Netmask: "255.255.0.0"}, gateway: "10.1.0.9", netmask: "255.255.0.0"},
		"CIDR":                {spec: infrav1.Network{CIDR: "10.1.5.7/22"}, gateway: "10.1.4.1", netmask: "255.255.252.0"},
		"CIDR and gateway":    {spec: infrav1.Network{CIDR: "10.1.0.0/24", Gateway: "10.1.0.254"}, gateway: "10.1.0.254", netmask: "255.255.255.0"},
		"gateway alone":       {spec: infrav1.Network{Gateway: "10.1.0.1"}, refusal: "needs both"},
		"gateway outside":     {spec: infrav1.Network{CIDR: "10.1.0.0/24", Gateway: "10.2.0.1"}, refusal: "outside"},
		"two sizes":           {spec: infrav1.Network{CIDR: "10.1.0.0/24", Netmask: "255.255.0.0"}, refusal: "contradicts"},
		"IPv6":                {spec: infrav1.Network{CIDR: "2001:db8::/64"}, refusal: "IPv4"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			gateway, netmask, err := addressing(test.spec)
			if test.refusal != "" {
				g.Expect(err).To(And(MatchError(cloud.ErrInvalid), MatchError(ContainSubstring(test.refusal))))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect([]string{gateway, netmask}).To(Equal([]string{test.gateway, test.netmask}))
		})
	}
}
