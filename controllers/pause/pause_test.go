package pause_test

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/pause"
)

func TestTheConditionFollowsTheClusterAndTheAnnotation(t *testing.T) {
	g, machine, cluster := NewWithT(t), &infrav1.CloudStackMachine{}, &clusterv1.Cluster{}
	g.Expect(pause.Report(nil, machine)).To(BeFalse())
	g.Expect(conditions.GetReason(machine, clusterv1.PausedCondition)).To(Equal(clusterv1.NotPausedReason))

	cluster.Spec.Paused = new(true)
	g.Expect(pause.Report(cluster, machine)).To(BeTrue())
	g.Expect(conditions.GetMessage(machine, clusterv1.PausedCondition)).To(ContainSubstring("spec.paused"))

	cluster.Spec.Paused, machine.Annotations = new(false), map[string]string{clusterv1.PausedAnnotation: ""}
	g.Expect(pause.Report(cluster, machine)).To(BeTrue())
	g.Expect(conditions.GetMessage(machine, clusterv1.PausedCondition)).To(ContainSubstring(clusterv1.PausedAnnotation))

	machine.Annotations = nil
	g.Expect(pause.Report(cluster, machine)).To(BeFalse())
	g.Expect(conditions.IsFalse(machine, clusterv1.PausedCondition)).To(BeTrue())
}
