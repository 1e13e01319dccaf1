package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// startTimeout is generous because test packages start their servers at the same time.
const startTimeout = 3 * time.Minute

// NewEnvironment describes a bare API server with the provider's CRDs and those of Cluster API's core.
// No controller runs in it, so owner references do not cascade. The caller starts and stops it.
//
// If scheme holds several convertible versions of a kind, envtest routes their conversion to
// WebhookInstallOptions, where the caller must serve it.
func NewEnvironment(ctx context.Context, scheme *runtime.Scheme) (*envtest.Environment, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	etcd, err := Etcd.Path(ctx)
	if err != nil {
		return nil, err
	}
	apiServer, err := KubeAPIServer.Path(ctx)
	if err != nil {
		return nil, err
	}
	crds, err := clusterAPICRDs(ctx)
	if err != nil {
		return nil, err
	}

	env := &envtest.Environment{
		Scheme:                   scheme,
		CRDs:                     crds,
		CRDDirectoryPaths:        []string{filepath.Join(root, "config", "crd", "bases")},
		ErrorIfCRDPathMissing:    true,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: startTimeout},
		WebhookInstallOptions:    envtest.WebhookInstallOptions{MaxTime: startTimeout},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: startTimeout,
		ControlPlaneStopTimeout:  time.Minute,
	}
	env.ControlPlane.Etcd = &envtest.Etcd{Path: etcd}
	env.ControlPlane.GetAPIServer().Path = apiServer
	return env, nil
}

func clusterAPICRDs(ctx context.Context) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	dir, err := ClusterAPIDir(ctx)
	if err != nil {
		return nil, err
	}
	options := envtest.CRDInstallOptions{
		Paths:              []string{filepath.Join(dir, "core", "config", "crd", "bases")},
		ErrorIfPathMissing: true,
	}
	if err := envtest.ReadCRDFiles(&options); err != nil {
		return nil, fmt.Errorf("reading Cluster API's CRDs: %w", err)
	}
	for _, crd := range options.CRDs {
		KeepStoredVersion(crd)
	}
	return options.CRDs, nil
}

// KeepStoredVersion drops a CRD's other versions, so that it needs no conversion webhook.
func KeepStoredVersion(crd *apiextensionsv1.CustomResourceDefinition) {
	crd.Spec.Conversion = nil
	crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return !v.Storage
	})
}
