package toolchain

import (
	"context"
	"fmt"
	"strings"
)

const toolsModule = "hack/tools"

// GoTool is the package path of a program pinned in hack/tools.
type GoTool string

// The pinned programs. Two are named kubeadm, so only the full path tells them apart.
const (
	Etcd                GoTool = "go.etcd.io/etcd/server/v3"
	ClusterAPICore      GoTool = "sigs.k8s.io/cluster-api/core"
	KubeadmBootstrap    GoTool = "sigs.k8s.io/cluster-api/bootstrap/kubeadm"
	KubeadmControlPlane GoTool = "sigs.k8s.io/cluster-api/controlplane/kubeadm"
	Clusterctl          GoTool = "sigs.k8s.io/cluster-api/cmd/clusterctl"

	setupEnvtest GoTool = "sigs.k8s.io/controller-runtime/tools/setup-envtest"
)

// Path builds the tool into Go's cache, unless it is there, and returns the executable.
func (t GoTool) Path(ctx context.Context) (string, error) {
	unlock, err := lock(ctx, strings.ReplaceAll(string(t), "/", "_"))
	if err != nil {
		return "", err
	}
	defer unlock()
	return run(ctx, "building "+string(t), "go", "-C", toolsModule, "tool", "-n", string(t))
}

// Build builds a main package of this module, such as "." for the manager, into Go's cache and returns the executable.
func Build(ctx context.Context, pkg string) (string, error) {
	// With -exec, `go run` hands the cached executable to that program instead of running it.
	// Only a second run is sure to name the cache: the first may name a temporary file.
	for range 2 {
		path, err := run(ctx, "building "+pkg, "go", "run", "-exec", "echo", pkg)
		if err != nil || exists(path) {
			return path, err
		}
	}
	return "", fmt.Errorf("building %s: Go kept no executable in its cache", pkg)
}
