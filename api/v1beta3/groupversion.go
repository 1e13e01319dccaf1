// Package v1beta3 holds the provider's four kinds, as they are stored. It accepts every manifest
// written for CAPC's v1beta3: an empty string means unset, and no spec field is defaulted.
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1beta3

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta3"}

// AddToScheme registers the kinds of this API.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&CloudStackCluster{}, &CloudStackClusterList{},
		&CloudStackClusterTemplate{}, &CloudStackClusterTemplateList{},
		&CloudStackMachine{}, &CloudStackMachineList{},
		&CloudStackMachineTemplate{}, &CloudStackMachineTemplateList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
