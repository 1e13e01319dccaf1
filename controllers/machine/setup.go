package machine

import (
	"context"
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/metrics"
)

// SecretWatcher gives a controller an event for each change to a Secret.
type SecretWatcher interface {
	Source(handler.EventHandler) source.Source
}

// SetupWithManager adds the reconciler to a manager, and its metrics to a registry.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager, secrets SecretWatcher, registry prometheus.Registerer, options controller.Options) error {
	r.metrics = metrics.New(&r.roster)
	if err := registry.Register(r.metrics); err != nil {
		return fmt.Errorf("registering machine metrics: %w", err)
	}
	// The latencies in docs/performance.md rest on it, whatever the manager's default.
	options.UsePriorityQueue = new(true)
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.CloudStackMachine{}, builder.WithPredicates(predicate.NewPredicateFuncs(r.watches))).
		WithOptions(options).
		WatchesRawSource(source.Func(func(ctx context.Context, q queue) error {
			ctx = ctrl.LoggerInto(ctx, mgr.GetLogger().WithName("machine"))
			r.start(ctx, func(key types.NamespacedName, priority int) { hurry(q, priority, ctrl.Request{NamespacedName: key}) })
			return nil
		})).
		Watches(&infrav1.CloudStackMachine{}, onChange(r.machineChanged)).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(owned), builder.WithPredicates(predicate.Funcs{UpdateFunc: ownerChanged})).
		Watches(&clusterv1.Machine{}, onChange(hurryDeploy)).
		Watches(&clusterv1.Cluster{}, onChange(r.clusterChanged)).
		Watches(&infrav1.CloudStackCluster{}, onChange(r.infraChanged)).
		Watches(&clusterv1.MachineHealthCheck{}, onChange(r.healthCheckChanged)).
		WatchesRawSource(secrets.Source(onChange(r.secretChanged))).
		Complete(r)
}

func (r *Reconciler) watches(object client.Object) bool {
	return r.WatchFilterValue == "" || labels.HasWatchLabel(object, r.WatchFilterValue)
}
