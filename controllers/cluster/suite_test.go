package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/toolchain"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = time.Minute

var (
	scheme = runtime.NewScheme()
	config *rest.Config
	kube   client.WithWatch
)

func TestMain(m *testing.M) {
	if err := withAPIServer(m.Run); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withAPIServer(run func() int) (err error) {
	log.SetLogger(logr.Discard())
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), clusterv1.AddToScheme(scheme), infrav1.AddToScheme(scheme)); err != nil {
		return err
	}
	env, err := toolchain.NewEnvironment(context.Background(), scheme)
	if err != nil {
		return err
	}
	// The API server is most of this suite's cost. It and etcd inherit the environment.
	if err := os.Setenv("GOGC", "400"); err != nil {
		return err
	}
	env.ControlPlane.GetAPIServer().Configure().Set("enable-priority-and-fairness", "false").Set("watch-cache", "false")
	env.CRDs = slices.DeleteFunc(env.CRDs, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Spec.Names.Kind != clusterv1.ClusterKind && crd.Spec.Names.Kind != "Machine"
	})
	if config, err = env.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Stop()) }()
	if kube, err = client.NewWithWatch(config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	run()
	return nil
}
