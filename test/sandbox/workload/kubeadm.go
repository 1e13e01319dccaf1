package workload

import (
	"context"
	"fmt"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	kubeadmConfigMap = "kubeadm-config"
	kubeadmConfigKey = "ClusterConfiguration"
	nodeTokenGroup   = "system:bootstrappers:kubeadm:default-node-token"
)

// UploadConfig stores kubeadm's ClusterConfiguration, by which KubeadmControlPlane knows that the cluster is initialised.
func (c *Cluster) UploadConfig(ctx context.Context, clusterConfiguration string) error {
	_, err := c.viaEndpoint.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: kubeadmConfigMap},
		Data:       map[string]string{kubeadmConfigKey: clusterConfiguration},
	}, metav1.CreateOptions{})
	return client.IgnoreAlreadyExists(err)
}

// Discover checks what kubeadm join checks: that the cluster is the pinned one and accepts the token.
func (c *Cluster) Discover(ctx context.Context, token string, pins []string) error {
	if len(pins) > 0 && !slices.Contains(pins, c.options.CA.Pin()) {
		return fmt.Errorf("the CA of the cluster at %s matches none of the pinned hashes", c.options.Endpoint)
	}
	config := rest.AnonymousClientConfig(c.RESTConfig())
	config.BearerToken = token
	authentication, err := authenticationclient.NewForConfig(config)
	if err != nil {
		return err
	}
	review, err := authentication.SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("presenting the bootstrap token: %w", err)
	}
	if !slices.Contains(review.Status.UserInfo.Groups, nodeTokenGroup) {
		return fmt.Errorf("the bootstrap token is not in group %s", nodeTokenGroup)
	}
	return nil
}

// Version returns the version in kubeadm's stored configuration, which an upgrade changes before new machines join.
func (c *Cluster) Version(ctx context.Context) (string, error) {
	configMap, err := c.viaEndpoint.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, kubeadmConfigMap, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	var config struct{ KubernetesVersion string }
	err = yaml.Unmarshal([]byte(configMap.Data[kubeadmConfigKey]), &config)
	return config.KubernetesVersion, err
}
