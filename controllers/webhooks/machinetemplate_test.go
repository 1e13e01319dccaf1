package webhooks

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestMachineTemplateIsImmutable(t *testing.T) {
	const (
		spec     = `{template: {spec: {offering: {name: small}, template: {name: ubuntu}, sshKey: "", diskOffering: {mountPath: "", customSizeInGB: 0}}}}`
		resize   = `spec: {template: {spec: {offering: {name: large}}}}`
		topology = "\nmetadata: {annotations: {" + clusterv1.TopologyDryRunAnnotation + `: ""}}`
	)
	// The API server learns of a webhook configuration a moment after storing it.
	NewWithT(t).Eventually(func() error {
		return kube.Patch(t.Context(), create(t, "CloudStackMachineTemplate", spec), mergePatch(t, resize))
	}, time.Minute, 50*time.Millisecond).Should(HaveOccurred())

	for name, tc := range map[string]struct {
		patch   string
		dryRun  bool
		refused []string
	}{
		"a new offering":                    {patch: resize, refused: []string{"offering"}},
		"several fields":                    {patch: `spec: {template: {spec: {sshKey: ops, details: {a: b}, uncompressedUserData: true}}}`, refused: []string{"sshKey", "details", "uncompressedUserData"}},
		"a zero timeout, which means never": {patch: `spec: {template: {spec: {remediation: {joinTimeout: "0"}}}}`, refused: []string{"remediation"}},
		"a user's dry run":                  {patch: resize, dryRun: true, refused: []string{"offering"}},
		"the annotation without a dry run":  {patch: resize + topology, refused: []string{"offering"}},
		"the topology controller's dry run": {patch: resize + topology, dryRun: true},
		"empty values removed":              {patch: `spec: {template: {spec: {sshKey: null, diskOffering: null}}}`},
		"empty values added": {patch: `spec: {template: {spec: {details: {}, networks: [], affinityGroupIDs: [], affinity: "No",
  uncompressedUserData: false, cloudstackAffinityRef: {}, remediation: {}}}}`},
		"metadata": {patch: "metadata: {labels: {a: b}}\nspec: {template: {metadata: {labels: {a: b}}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var options []client.PatchOption
			if tc.dryRun {
				options = append(options, client.DryRunAll)
			}
			err := kube.Patch(t.Context(), create(t, "CloudStackMachineTemplate", spec), mergePatch(t, tc.patch), options...)
			if tc.refused == nil {
				g.Expect(err).NotTo(HaveOccurred())
			}
			for _, field := range tc.refused {
				g.Expect(err).To(MatchError(ContainSubstring("spec.template.spec." + field + ": Forbidden: cannot change")))
			}
		})
	}
}
