package cluster

import (
	"slices"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
)

// publishFailureDomains offers Cluster API the domains that have ever been ready. One that is
// failing stays listed, because KubeadmControlPlane drains a domain that vanishes.
// It runs on every reconcile, with or without a pass over CloudStack.
func publishFailureDomains(cluster *infrav1.CloudStackCluster, everReady []string) {
	cluster.Status.FailureDomains = nil
	for _, domain := range cluster.Status.Domains {
		if !slices.Contains(everReady, domain.Name) {
			continue
		}
		if cluster.Status.FailureDomains == nil {
			cluster.Status.FailureDomains = map[string]infrav1.PublishedFailureDomain{}
		}
		cluster.Status.FailureDomains[domain.Name] = infrav1.PublishedFailureDomain{ControlPlane: !domain.WorkersOnly}
	}
}
