package e2e_test

import (
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/simulator"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/toolchain"
)

func topologyFlavor(s *scenario, create func(...option) *cluster) {
	const image, version = "newer-image", "v" + toolchain.KubernetesVersion
	s.Cloud.AddTemplate(simulator.Template{Name: image, Owner: secretOwner})
	c := create(isolatedNetwork("new"), variable("KUBERNETES_VERSION", "v1.33.5"))
	old, endpoint := c.WaitJoined(2), c.Endpoint()
	oldTemplate := c.expectWorkerCapacity("2", "2Gi")

	By("refusing outside a dry run the change that the topology controller tries in one")
	edited := oldTemplate.DeepCopy()
	edited.Spec.Template.Spec.Template.Name = image
	Expect(s.Client.Update(ctx, edited)).To(MatchError(ContainSubstring("spec.template.spec")))

	By("changing the version, the image and the workers' size")
	cluster := c.Cluster()
	s.Update(cluster, func() {
		topology := &cluster.Spec.Topology
		topology.Version = version
		for name, value := range map[string]string{"template": image, "workerOffering": simulator.LargeOffering} {
			i := slices.IndexFunc(topology.Variables, func(v clusterv1.ClusterVariable) bool { return v.Name == name })
			topology.Variables[i].Value.Raw = []byte(strconv.Quote(value))
		}
	})
	for _, machine := range old {
		c.WaitRemoved(machine)
	}
	Expect(c.WaitJoined(2)).To(HaveEach(HaveField("Spec.Version", version)))
	Expect(s.Cloud.VMs()).To(HaveEach(And(HaveField("Template", image), HaveField("Offering", simulator.LargeOffering))))
	Expect(s.Cloud.History()).To(HaveLen(4), "each machine must be rolled once")
	Expect(c.expectWorkerCapacity("4", "8Gi").Name).NotTo(Equal(oldTemplate.Name))
	Eventually(s.Condition(cluster, clusterv1.ClusterTopologyReconciledCondition)).Should(HaveField("Status", metav1.ConditionTrue))
	Expect(c.InfraCluster().Spec.ControlPlaneEndpoint.Host).To(Equal(endpoint.Addr().String()))
	c.expectBalanced("new")
	c.Delete()
}

// expectWorkerCapacity checks what the autoscaler reads to scale the workers from zero, and returns their template.
func (c *cluster) expectWorkerCapacity(cpu, memory string) *infrav1.CloudStackMachineTemplate {
	GinkgoHelper()
	name := c.InfraMachine(c.Workers()[0]).Annotations[clusterv1.TemplateClonedFromNameAnnotation]
	var template *infrav1.CloudStackMachineTemplate
	Eventually(func() infrav1.CloudStackMachineTemplateStatus {
		template = get(c.scenario, name, &infrav1.CloudStackMachineTemplate{})
		return template.Status
	}).Should(And(
		HaveField("Capacity", HaveKeyWithValue(corev1.ResourceCPU, BeComparableTo(resource.MustParse(cpu)))),
		HaveField("Capacity", HaveKeyWithValue(corev1.ResourceMemory, BeComparableTo(resource.MustParse(memory)))),
		HaveField("NodeInfo", infrav1.NodeInfo{Architecture: "amd64", OperatingSystem: "linux"}),
	))
	return template
}
