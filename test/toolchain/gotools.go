package toolchain

import (
	"context"
	"fmt"
	"path"
	"strings"
	"sync"
)

const toolsModule = "hack/tools"

// GoTool is the package path of a program pinned in hack/tools.
type GoTool string

// The pinned programs.
const (
	Etcd       GoTool = "go.etcd.io/etcd/server/v3"
	Clusterctl GoTool = "sigs.k8s.io/cluster-api/cmd/clusterctl"

	setupEnvtest GoTool = "sigs.k8s.io/controller-runtime/tools/setup-envtest"
)

// goToolPaths saves asking Go again, which takes about a second.
var goToolPaths sync.Map

// Path builds the tool into Go's cache, unless it is there, and returns the executable.
func (t GoTool) Path(ctx context.Context) (string, error) {
	if executable, ok := goToolPaths.Load(t); ok {
		return executable.(string), nil
	}
	unlock, err := lock(ctx, strings.ReplaceAll(string(t), "/", "_"))
	if err != nil {
		return "", err
	}
	defer unlock()
	executable, err := run(ctx, "building "+string(t), "go", "-C", toolsModule, "tool", "-n", string(t))
	if err == nil {
		goToolPaths.Store(t, executable)
	}
	return executable, err
}

// Build builds a main package of this module, such as "." for the manager, into Go's cache and returns the executable.
func Build(ctx context.Context, pkg string) (string, error) {
	return build(ctx, path.Join(path.Base(module), pkg), ".", pkg)
}

func build(ctx context.Context, name, dir, pkg string) (string, error) {
	// With -exec, `go run` hands the cached executable to that program instead of running it.
	// Only a second run is sure to name the cache: the first may name a temporary file.
	for range 2 {
		executable, err := run(ctx, "building "+name, "go", "-C", dir, "run", "-exec", "echo", pkg)
		if err != nil || exists(executable) {
			return executable, err
		}
	}
	return "", fmt.Errorf("building %s: Go kept no executable in its cache", name)
}
