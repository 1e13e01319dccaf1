package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/kube"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/process"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/standin"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/toolchain"
)

// startControllerManager runs after the CRDs exist, since the garbage collector looks for new kinds only every 30 seconds.
func (p *Plane) startControllerManager(ctx context.Context) error {
	path, err := toolchain.KubeControllerManager.Path(ctx)
	if errors.Is(err, toolchain.ErrNotProvided) {
		fmt.Fprintln(os.Stderr, "kube-controller-manager was not found, so the sandbox uses a simpler garbage collector, and namespaces cannot be deleted.")
		return p.standInForControllerManager(ctx)
	}
	if err != nil {
		return err
	}
	controllers, err := process.Start(process.Command{
		Path: path,
		Log:  p.Log("kube-controller-manager"),
		Env:  []string{kube.LazyGC},
		Args: []string{
			"--kubeconfig=" + p.Kubeconfig,
			"--controllers=garbagecollector,namespace,clusterrole-aggregation",
			"--secure-port=0",
			"--leader-elect=false",
			"--kube-api-qps=200",
			"--kube-api-burst=400",
		},
	})
	if err != nil {
		return err
	}
	p.onClose(controllers.Kill)
	if err := p.waitForAggregatedRoles(ctx); err != nil {
		return fmt.Errorf("waiting for kube-controller-manager: %w\n%s", err, process.Tail(p.Log("kube-controller-manager"), 15, ""))
	}
	return nil
}

// waitForAggregatedRoles waits until Cluster API's managers have their rights, which come by aggregation.
func (p *Plane) waitForAggregatedRoles(ctx context.Context) error {
	return wait.PollUntilContextTimeout(ctx, installPoll, installTimeout, true, func(ctx context.Context) (bool, error) {
		var roles rbacv1.ClusterRoleList
		if err := p.Client.List(ctx, &roles); err != nil {
			return false, err
		}
		return !slices.ContainsFunc(roles.Items, func(role rbacv1.ClusterRole) bool {
			return role.AggregationRule != nil && len(role.Rules) == 0
		}), nil
	})
}

func (p *Plane) standInForControllerManager(ctx context.Context) error {
	kinds, err := standin.OwnedKinds(ctx, p.Client)
	if err != nil {
		return err
	}
	// The next pass retries whatever fails.
	p.every(2*time.Second, func(ctx context.Context) { _ = standin.CollectGarbage(ctx, p.Client, kinds) })
	return standin.AggregateRoles(ctx, p.Client)
}
