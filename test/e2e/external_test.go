package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
)

// mutations names every call that could have changed the cloud.
func (s *scenario) mutations() []string {
	var commands []string
	for _, call := range s.Cloud.Calls() {
		if call.Mutates {
			commands = append(commands, call.Command)
		}
	}
	return commands
}

var _ = Describe("An externally managed cluster", func() {
	It("gets VMs, while its CloudStackCluster and network are left alone", func() {
		s := newScenario()
		s.Cloud.AddNetwork(simulator.Network{Name: "theirs", Owner: secretOwner, Offering: simulator.OpenNetworkOffering})
		c := s.CreateCluster(workers(1), variable("CLOUDSTACK_NETWORK_NAME", "theirs"), edit(func(cluster *infrav1.CloudStackCluster) {
			cluster.Annotations = map[string]string{clusterv1.ManagedByAnnotation: "terraform"}
		}))
		Eventually(c.InfraCluster).Should(HaveField("OwnerReferences", Not(BeEmpty())))
		infra := c.InfraCluster()
		unprovisioned := infra.DeepCopy()
		infra.Status.Ready, infra.Status.Initialization.Provisioned = true, new(true)
		infra.Status.FailureDomains = map[string]infrav1.PublishedFailureDomain{infra.Spec.FailureDomains[0].Name: {ControlPlane: true}}
		Expect(s.Client.Status().Patch(ctx, infra, client.MergeFrom(unprovisioned))).To(Succeed())

		c.WaitJoined(2)
		Expect(c.InfraCluster().ResourceVersion).To(Equal(infra.ResourceVersion), "the CloudStackCluster was written to")
		Expect(s.Client.Delete(ctx, s.Secret)).To(Succeed())
		c.Delete()
		s.WaitGone(s.Secret)
		Expect(s.mutations()).To(HaveEach(BeElementOf("deployVirtualMachine", "createTags", "destroyVirtualMachine")))
		s.ExpectCloudAsFound()
	})
})
