// Package pause keeps the Paused condition of Cluster API's contract.
//
// Cluster API's util/paused spends a write of its own on it. It also links util/patch, whose use of
// go-cmp keeps the linker from dropping any method: that adds 18 MB to the manager's executable.
package pause

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// Object is what can be paused.
type Object interface {
	metav1.Object
	conditions.Setter
}

// Report sets the condition for the caller to save, and says whether the object is paused. The Cluster may be nil.
func Report(cluster *clusterv1.Cluster, object Object) bool {
	var causes []string
	if cluster != nil && ptr.Deref(cluster.Spec.Paused, false) {
		causes = append(causes, "Cluster spec.paused is set to true")
	}
	if annotations.HasPaused(object) {
		causes = append(causes, "It has the "+clusterv1.PausedAnnotation+" annotation")
	}
	condition := metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionFalse, Reason: clusterv1.NotPausedReason}
	if len(causes) > 0 {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionTrue, clusterv1.PausedReason, strings.Join(causes, ". ")
	}
	conditions.Set(object, condition)
	return len(causes) > 0
}
