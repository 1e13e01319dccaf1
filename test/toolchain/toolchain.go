// Package toolchain finds, or fetches and caches, the programs that tests and the sandbox run.
// It needs no root and is safe to use from several processes at once.
package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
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

// ClusterAPIDir returns the source of the pinned Cluster API, which holds its CRDs and manifests.
func ClusterAPIDir(ctx context.Context) (string, error) {
	if _, err := run(ctx, "downloading Cluster API", "go", "-C", toolsModule, "mod", "download", clusterAPIModule); err != nil {
		return "", err
	}
	return run(ctx, "finding Cluster API", "go", "-C", toolsModule, "list", "-m", "-f", "{{.Dir}}", clusterAPIModule)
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
				fmt.Fprintf(os.Stderr, "%s (%s so far; the result is cached)\n", doing, time.Since(start).Round(time.Second))
			}
		}
	}()
	return func() { close(stop) }
}

func cacheDir() (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a cache directory: %w", err)
	}
	dir := filepath.Join(base, "cluster-api-provider-cloudstack")
	return dir, os.MkdirAll(dir, 0o755)
}

// lock waits until no other process holds the named lock, so that slow work is done once.
func lock(ctx context.Context, name string) (unlock func(), err error) {
	dir, err := cacheDir()
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, name+".lock"), os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	defer announce("waiting for another process to prepare " + name)()
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return func() { file.Close() }, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			file.Close()
			return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
		}
		select {
		case <-ctx.Done():
			file.Close()
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}
