package sandbox_test

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox"
)

func TestDefaultFlavorRenders(t *testing.T) {
	g := NewWithT(t)
	variables, err := sandbox.ClusterVariables("team", "demo", 3)
	g.Expect(err).NotTo(HaveOccurred())
	manifest, err := sandbox.RenderFlavor("", variables)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(manifest).To(HaveEach(HaveField("Namespace", "team")))
	g.Expect(sandbox.All[*clusterv1.MachineDeployment](manifest)).To(ConsistOf(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(3)))))

	delete(variables, "CLOUDSTACK_ZONE_NAME")
	g.Expect(sandbox.RenderFlavor("", variables)).Error().To(MatchError(ContainSubstring("CLOUDSTACK_ZONE_NAME")))
}

func TestRenderRefusesAnUnknownField(t *testing.T) {
	NewWithT(t).Expect(sandbox.Render([]byte("apiVersion: v1\nkind: Secret\ndate: {}\n"), nil)).Error().
		To(MatchError(ContainSubstring(`unknown field "date"`)))
}
