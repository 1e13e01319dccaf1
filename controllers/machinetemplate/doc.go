// Package machinetemplate publishes the size and platform of the Nodes that a CloudStackMachineTemplate
// gives, which the cluster autoscaler needs to scale a pool from zero.
package machinetemplate

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=cloudstackmachinetemplates;cloudstackclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=cloudstackmachinetemplates/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
