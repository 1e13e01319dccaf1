package workload

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	apiServerComponent = "kube-apiserver"
	etcdComponent      = "etcd"
	controlPlaneLabel  = "node-role.kubernetes.io/control-plane"
)

// conflictBackoff outlasts Cluster API's own writes to a Node.
var conflictBackoff = wait.Backoff{Steps: 50, Duration: 20 * time.Millisecond, Jitter: 1}

// Node is what a kubelet registers.
type Node struct {
	Name, ProviderID, Version string
	Labels                    map[string]string
	Taints                    []corev1.Taint
	ControlPlane              bool
}

// Register creates a Ready Node through the endpoint, or makes an existing one Ready again.
// A control plane Node gets its static pods too.
func (c *Cluster) Register(ctx context.Context, n Node) error {
	c.mu.Lock()
	delete(c.unreachable, n.Name)
	c.mu.Unlock()

	_, err := c.viaEndpoint.CoreV1().Nodes().Create(ctx, c.nodeObject(n), metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		err = setReachable(ctx, c.viaEndpoint, n.Name, true)
	}
	if err != nil || !n.ControlPlane {
		return err
	}
	components := []string{apiServerComponent, "kube-controller-manager", "kube-scheduler"}
	if c.options.EtcdCA != nil {
		components = append(components, etcdComponent)
	}
	for _, component := range components {
		if err := c.runStaticPod(ctx, component, n); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) nodeObject(n Node) *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux"}
	maps.Copy(labels, n.Labels)
	if n.ControlPlane {
		labels[controlPlaneLabel] = ""
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: n.ProviderID, Taints: n.Taints},
		Status: corev1.NodeStatus{
			Conditions: nodeConditions(true),
			NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: n.Version, OperatingSystem: "linux"},
			// The API server dials this address for a port-forward, so it cannot be the VM's.
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: c.kubelet.address.Addr().String()}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(c.kubelet.address.Port())}},
		},
	}
}

func nodeConditions(reachable bool) []corev1.NodeCondition {
	conditions := []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"},
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory"},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure"},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID"},
	}
	now := metav1.Now()
	for i := range conditions {
		conditions[i].LastHeartbeatTime, conditions[i].LastTransitionTime = now, now
		if !reachable {
			conditions[i].Status, conditions[i].Reason = corev1.ConditionUnknown, "NodeStatusUnknown"
		}
	}
	return conditions
}

// MarkUnreachable does to a Node what the node lifecycle controller does when its kubelet falls silent,
// without the grace period. If the API server is down, that happens when it returns.
func (c *Cluster) MarkUnreachable(ctx context.Context, name string) error {
	c.mu.Lock()
	c.unreachable[name] = true
	serving := c.endpoint != nil
	c.mu.Unlock()
	if !serving {
		return nil
	}
	return client.IgnoreNotFound(setReachable(ctx, c.direct, name, false))
}

func (c *Cluster) markUnreachableNodes(ctx context.Context) error {
	c.mu.Lock()
	names := slices.Collect(maps.Keys(c.unreachable))
	c.mu.Unlock()
	for _, name := range names {
		if err := setReachable(ctx, c.direct, name, false); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func setReachable(ctx context.Context, clientset kubernetes.Interface, name string, reachable bool) error {
	nodes := clientset.CoreV1().Nodes()
	return retry.RetryOnConflict(conflictBackoff, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
		if !reachable {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute})
		}
		if node, err = nodes.Update(ctx, node, metav1.UpdateOptions{}); err != nil {
			return err
		}
		node.Status.Conditions = nodeConditions(reachable)
		_, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

func staticPodName(component, node string) string { return component + "-" + node }

func (c *Cluster) runStaticPod(ctx context.Context, component string, n Node) error {
	pods := c.viaEndpoint.CoreV1().Pods(metav1.NamespaceSystem)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: staticPodName(component, n.Name),
			// KubeadmControlPlane caches only pods with these labels, and a drain skips only mirror pods.
			Labels:      map[string]string{"tier": "control-plane", "component": component},
			Annotations: map[string]string{corev1.MirrorPodAnnotationKey: component},
		},
		Spec: corev1.PodSpec{
			NodeName:   n.Name,
			Containers: []corev1.Container{{Name: component, Image: component + ":" + n.Version}},
		},
	}
	if _, err := pods.Create(ctx, pod, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	pod.Status = corev1.PodStatus{
		Phase:      corev1.PodRunning,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
