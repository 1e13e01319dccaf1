package sandbox

import (
	"context"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta4"
)

const kubeconfigFile = "kubeconfig"

// Scheme knows the kinds of Kubernetes, Cluster API and the provider.
var Scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme, clusterctlv1.AddToScheme,
		infrav1.AddToScheme, v1beta4.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}()

// Access is an administrator's access to a plane, which may belong to another process.
type Access struct {
	Dir string
	// Kubeconfig is a file for kubectl and clusterctl.
	Kubeconfig string
	Config     *rest.Config
	// Client is uncached and unthrottled.
	Client client.WithWatch
}

// Attach connects to the plane that was started in dir.
func Attach(dir string) (*Access, error) {
	a := &Access{Dir: dir, Kubeconfig: filepath.Join(dir, kubeconfigFile)}
	var err error
	if a.Config, err = clientcmd.BuildConfigFromFlags("", a.Kubeconfig); err != nil {
		return nil, err
	}
	a.Config.QPS = -1
	a.Config.WarningHandler = rest.NoWarnings{}
	a.Client, err = client.NewWithWatch(a.Config, client.Options{Scheme: Scheme})
	return a, err
}

// Log returns the log file of a process, such as "capi-core" or "manager".
func (a *Access) Log(name string) string { return filepath.Join(a.Dir, name+".log") }

// CreateNamespace creates a namespace unless it exists.
func (a *Access) CreateNamespace(ctx context.Context, name string) error {
	return client.IgnoreAlreadyExists(a.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

// Create creates objects in order.
func (a *Access) Create(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		gvk, err := a.Client.GroupVersionKindFor(object)
		if err != nil {
			return err
		}
		if err := a.Client.Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
			return fmt.Errorf("creating %s %s: %w", gvk.Kind, object.GetName(), err)
		}
	}
	return nil
}
