package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Manager is one of Cluster API's controller managers, named by its directory in that module.
type Manager string

// The managers. hack/tools pins them and their dependencies.
const (
	ClusterAPICore      Manager = "core"
	KubeadmBootstrap    Manager = "bootstrap/kubeadm"
	KubeadmControlPlane Manager = "controlplane/kubeadm"
)

// Path builds the manager into Go's cache, unless it is there, and returns the executable.
//
// As released, a manager serves its webhooks on every interface and has no flag for that.
// So this builds a copy of its main.go with one field added, which binds them to loopback.
func (m Manager) Path(ctx context.Context) (string, error) {
	name := "cluster-api-" + strings.ReplaceAll(string(m), "/", "-")
	unlock, err := lock(ctx, name)
	if err != nil {
		return "", err
	}
	defer unlock()

	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, name)
	if err := m.writeModule(ctx, dir); err != nil {
		return "", fmt.Errorf("preparing %s: %w", name, err)
	}
	return build(ctx, name, dir, ".")
}

// Manifests returns what the manager's release would install, with clusterctl's variables still in it.
func (m Manager) Manifests(ctx context.Context) ([]byte, error) {
	source, err := ClusterAPIDir(ctx)
	if err != nil {
		return nil, err
	}
	return Kustomize(ctx, filepath.Join(source, string(m), "config", "default"))
}

func (m Manager) writeModule(ctx context.Context, dir string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	source, err := ClusterAPIDir(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range []struct{ from, old, new string }{
		{filepath.Join(source, string(m), "main.go"), "webhook.Options{", `webhook.Options{Host: "127.0.0.1",`},
		// main.go imports Cluster API's internal packages, so the copy keeps an import path beside its own.
		{filepath.Join(root, toolsModule, "go.mod"), module + "/" + toolsModule, clusterAPIModule + "/" + string(m) + "/loopback"},
		{from: filepath.Join(root, toolsModule, "go.sum")},
	} {
		content, err := os.ReadFile(file.from)
		if err != nil {
			return err
		}
		if !bytes.Contains(content, []byte(file.old)) {
			return fmt.Errorf("%s no longer contains %q", file.from, file.old)
		}
		content = bytes.Replace(content, []byte(file.old), []byte(file.new), 1)
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(file.from)), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
