// Package toolchain finds, or fetches and caches, the programs that tests and the sandbox run.
// It needs no root and is safe to use from several processes at once.
package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	module           = "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack"
	clusterAPIModule = "sigs.k8s.io/cluster-api"

	quietPeriod    = 5 * time.Second
	progressPeriod = 30 * time.Second
)

// Root returns the directory of the provider's module. The working directory must be inside it.
var Root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("finding the source of %s (run this inside a checkout): %w: %s", module, err, out)
	}
	return strings.TrimSpace(string(out)), nil
})

var clusterAPIDir atomic.Pointer[string]

// ClusterAPIDir returns the source of the pinned Cluster API, which holds its CRDs and manifests.
func ClusterAPIDir(ctx context.Context) (string, error) {
	if dir := clusterAPIDir.Load(); dir != nil {
		return *dir, nil
	}
	if _, err := run(ctx, "downloading Cluster API", "go", "-C", toolsModule, "mod", "download", clusterAPIModule); err != nil {
		return "", err
	}
	dir, err := run(ctx, "finding Cluster API", "go", "-C", toolsModule, "list", "-m", "-f", "{{.Dir}}", clusterAPIModule)
	if err == nil {
		clusterAPIDir.Store(&dir)
	}
	return dir, err
}

// run runs a command in the module's root and returns its output. If that takes long, it says what it is doing.
func run(ctx context.Context, doing, name string, args ...string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	defer announce(doing)()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = root
	cmd.Stderr = &stderr
	// An interrupt, unlike the default kill, lets the command stop its own children.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 5 * time.Second
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", doing, err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(out)), nil
}

// announce reports slow work on standard error until the returned function is called.
func announce(doing string) (done func()) {
	start := time.Now()
	stop := make(chan struct{})
	go func() {
		for delay := quietPeriod; ; delay = progressPeriod {
			select {
			case <-stop:
				return
			case <-time.After(delay):
				fmt.Fprintf(os.Stderr, "%s (%s so far)\n", doing, time.Since(start).Round(time.Second))
			}
		}
	}()
	return func() { close(stop) }
}
