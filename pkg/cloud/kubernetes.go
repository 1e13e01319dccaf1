package cloud

import "context"

// KubernetesCluster is an ExternalManaged cluster of CloudStack's Kubernetes service: a list of VMs for display.
type KubernetesCluster struct {
	ID          string
	Name        string
	Description string
	ZoneID      string
	InstanceIDs []string
}

// KubernetesClusters manages ExternalManaged clusters. No call here touches a VM.
type KubernetesClusters interface {
	// KubernetesCluster gives ErrNotFound for a cluster that is absent or that CloudStack itself manages.
	KubernetesCluster(ctx context.Context, ref Ref) (KubernetesCluster, error)
	// CreateKubernetesCluster ignores the ID and the members.
	CreateKubernetesCluster(ctx context.Context, cluster KubernetesCluster) (id string, job JobID, err error)
	DeleteKubernetesCluster(ctx context.Context, id string) (JobID, error)
	AddKubernetesMembers(ctx context.Context, clusterID string, instanceIDs []string, controlPlane bool) error
	// RemoveKubernetesMembers succeeds for VMs that are not members.
	RemoveKubernetesMembers(ctx context.Context, clusterID string, instanceIDs []string) error
}
