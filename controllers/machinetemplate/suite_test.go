package machinetemplate

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/controllers/credentials"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/toolchain"
)

const watchFilter = "ours"

var (
	kube       client.Client
	reconciler *Reconciler
)

func TestMachineTemplates(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	RunSpecs(t, "Machine templates")
}

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	ctx, cancel := context.WithCancel(context.Background())
	scheme := runtime.NewScheme()
	adders := runtime.NewSchemeBuilder(corev1.AddToScheme, clusterv1.AddToScheme, infrav1.AddToScheme)
	Expect(adders.AddToScheme(scheme)).To(Succeed())
	env, err := toolchain.NewEnvironment(ctx, scheme)
	Expect(err).NotTo(HaveOccurred())
	config, err := env.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(env.Stop)
	kube, err = client.New(config, client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())

	mgr, err := ctrl.NewManager(config, ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	Expect(err).NotTo(HaveOccurred())
	reconciler = &Reconciler{
		Client: mgr.GetClient(),
		// Without a catalog cache, every lookup shows in the simulator's log.
		Credentials:      &credentials.Resolver{APIReader: kube, Metadata: kube, Connector: cloud.NewConnector(cloud.Options{CatalogTTL: time.Nanosecond})},
		Recorder:         mgr.GetEventRecorder("test"),
		WatchFilterValue: watchFilter,
	}
	Expect(reconciler.SetupWithManager(ctx, mgr, controller.Options{})).To(Succeed())
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	DeferCleanup(func() error { cancel(); return <-stopped })
	Expect(mgr.GetCache().WaitForCacheSync(ctx)).To(BeTrue())
})
