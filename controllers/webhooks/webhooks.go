// Package webhooks does what the CRDs' schemas cannot: it converts CloudStackClusters between
// versions, and keeps machine templates immutable except in Cluster API's dry runs.
//
// A CloudStackClusterTemplate stays mutable. Cluster API applies a change to each CloudStackCluster
// in place, where that kind's own rules judge it, and no machine is left differing from its template.
package webhooks

import (
	"fmt"

	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta4"
)

// +kubebuilder:webhookconfiguration:mutating=false,name=capc-validating-webhook-configuration

// Setup serves the webhooks. The manager's scheme must hold both API versions.
func Setup(mgr ctrl.Manager) error {
	if err := ctrl.NewWebhookManagedBy(mgr, &v1beta4.CloudStackCluster{}).Complete(); err != nil {
		return fmt.Errorf("serving the conversion of CloudStackClusters: %w", err)
	}
	err := ctrl.NewWebhookManagedBy(mgr, &infrav1.CloudStackMachineTemplate{}).WithValidator(machineTemplateValidator{}).Complete()
	if err != nil {
		return fmt.Errorf("serving the validation of CloudStackMachineTemplates: %w", err)
	}
	return nil
}
