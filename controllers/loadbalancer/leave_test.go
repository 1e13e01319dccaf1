package loadbalancer_test

import (
	"testing"

	"github.com/golang/mock/gomock"
	. "github.com/onsi/gomega"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/loadbalancer"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/mocks"
)

func TestLeaveWhereThereIsNoRule(t *testing.T) {
	balancing := []cloud.Service{cloud.ServiceLoadBalancer}
	for name, test := range map[string]struct {
		network cloud.Network
		err     error
		done    bool
	}{
		"shared":        {network: cloud.Network{Type: cloud.NetworkShared, Services: balancing}, done: true},
		"routed":        {network: cloud.Network{Type: cloud.NetworkIsolated, RoutingMode: "Static", Services: balancing}, done: true},
		"no balancer":   {network: cloud.Network{Type: cloud.NetworkIsolated}, done: true},
		"network gone":  {err: cloud.ErrNotFound, done: true},
		"lookup failed": {err: cloud.ErrUnreachable},
	} {
		t.Run(name, func(t *testing.T) {
			g, client := NewWithT(t), mocks.NewMockClient(gomock.NewController(t))
			client.EXPECT().NetworkByID(gomock.Any(), "network").Return(test.network, test.err)
			done, err := loadbalancer.Leave(t.Context(), client, "network", "vm")
			g.Expect(done).To(Equal(test.done))
			g.Expect(err == nil).To(Equal(test.done))
		})
	}
}
