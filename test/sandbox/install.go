package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/toolchain"
)

const (
	installTimeout = 3 * time.Minute
	installPoll    = 100 * time.Millisecond
)

// install leaves what clusterctl init would, less the Deployments, Services and certificates.
func (p *Plane) install(ctx context.Context, components []*component) error {
	objects, err := inventoryCRD(ctx)
	if err != nil {
		return err
	}
	for _, c := range components {
		objects = append(objects, c.objects...)
	}
	for _, namespace := range All[*corev1.Namespace](objects) {
		if err := p.Create(ctx, namespace); err != nil {
			return err
		}
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, object := range objects {
		if _, created := object.(*corev1.Namespace); !created {
			group.Go(func() error { return p.Create(groupCtx, object) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}

	if err := envtest.WaitForCRDs(p.Config, All[*apiextensionsv1.CustomResourceDefinition](objects),
		envtest.CRDInstallOptions{MaxTime: installTimeout, PollInterval: installPoll}); err != nil {
		return fmt.Errorf("waiting for the CRDs: %w", err)
	}
	for _, c := range components {
		if err := p.Create(ctx, &c.inventory); err != nil {
			return err
		}
	}
	return nil
}

func inventoryCRD(ctx context.Context) (Manifest, error) {
	dir, err := toolchain.ClusterAPIDir(ctx)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "cmd", "clusterctl", "config", "manifest", "clusterctl-api.yaml"))
	if err != nil {
		return nil, err
	}
	return Render(text, nil)
}
