package v1beta3

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CloudStackClusterTemplateSpec describes the CloudStackClusters of a ClusterClass.
type CloudStackClusterTemplateSpec struct {
	// template is what each CloudStackCluster starts from.
	// +required
	Template CloudStackClusterTemplateResource `json:"template"`
}

// CloudStackClusterTemplateResource is a CloudStackCluster to be.
type CloudStackClusterTemplateResource struct {
	// metadata holds labels and annotations to copy.
	// +optional
	ObjectMeta TemplateMetadata `json:"metadata,omitempty,omitzero"`

	// spec is the spec to copy. Patches of the ClusterClass may complete it.
	// +optional
	Spec CloudStackClusterSpec `json:"spec"`
}

// CloudStackClusterTemplate is the CloudStack side of a ClusterClass.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
type CloudStackClusterTemplate struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the template.
	// +optional
	Spec CloudStackClusterTemplateSpec `json:"spec,omitempty"`
}

// CloudStackClusterTemplateList is a list of CloudStackClusterTemplates.
// +kubebuilder:object:root=true
type CloudStackClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CloudStackClusterTemplate `json:"items"`
}
