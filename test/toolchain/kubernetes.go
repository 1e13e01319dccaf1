package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	// KubernetesVersion is the version that is installed with micromamba.
	KubernetesVersion = "1.34.3"
	// envtest has archives for few patch releases.
	envtestVersion = "1.34.x"
)

// ErrNotProvided means that the source of Kubernetes programs in use lacks the one asked for.
var ErrNotProvided = errors.New("not provided")

// KubernetesTool is a program of the Kubernetes release.
type KubernetesTool string

// envtest's archives hold neither KubeControllerManager nor Kubeadm.
const (
	KubeAPIServer         KubernetesTool = "kube-apiserver"
	KubeControllerManager KubernetesTool = "kube-controller-manager"
	Kubeadm               KubernetesTool = "kubeadm"
	Kubectl               KubernetesTool = "kubectl"
)

// Path returns the executable: from KUBEBUILDER_ASSETS if that is set, else from conda-forge if micromamba
// is on PATH, else from setup-envtest. If that source lacks the program, PATH is tried before ErrNotProvided.
func (t KubernetesTool) Path(ctx context.Context) (string, error) {
	dir, err := kubernetesDir(ctx)
	if err != nil {
		return "", err
	}
	if path := filepath.Join(dir, string(t)); exists(path) {
		return path, nil
	}
	if path, err := exec.LookPath(string(t)); err == nil {
		return path, nil
	}
	return "", fmt.Errorf("%s is %w by %s or PATH: put it in either, or install micromamba and unset KUBEBUILDER_ASSETS",
		t, ErrNotProvided, dir)
}

// Kustomize renders a kustomization. A relative directory is taken from Root.
func Kustomize(ctx context.Context, dir string) ([]byte, error) {
	kubectl, err := Kubectl.Path(ctx)
	if err != nil {
		return nil, err
	}
	out, err := run(ctx, "rendering "+dir, kubectl, "kustomize", dir)
	return []byte(out + "\n"), err
}

func kubernetesDir(ctx context.Context) (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return filepath.Abs(dir)
	}
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	if micromamba, err := exec.LookPath("micromamba"); err == nil {
		return installFromCondaForge(ctx, micromamba, cache)
	}
	return installFromEnvtest(ctx, cache)
}

func installFromCondaForge(ctx context.Context, micromamba, cache string) (string, error) {
	unlock, err := lock(ctx, "kubernetes")
	if err != nil {
		return "", err
	}
	defer unlock()

	prefix := filepath.Join(cache, "kubernetes-"+KubernetesVersion)
	bin, complete := filepath.Join(prefix, "bin"), filepath.Join(prefix, ".complete")
	if exists(complete) {
		return bin, nil
	}
	// An interrupted install may have left part of the prefix.
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	if _, err := run(ctx, "installing Kubernetes "+KubernetesVersion+" from conda-forge", micromamba,
		"create", "--yes", "--quiet", "--root-prefix", filepath.Join(cache, "micromamba"), "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+KubernetesVersion, "kubernetes-client="+KubernetesVersion); err != nil {
		return "", err
	}
	return bin, os.WriteFile(complete, nil, 0o644)
}

func installFromEnvtest(ctx context.Context, cache string) (string, error) {
	tool, err := setupEnvtest.Path(ctx)
	if err != nil {
		return "", err
	}
	unlock, err := lock(ctx, "kubernetes")
	if err != nil {
		return "", err
	}
	defer unlock()
	return run(ctx, "downloading Kubernetes "+envtestVersion+" with setup-envtest", tool,
		"use", envtestVersion, "--bin-dir", filepath.Join(cache, "envtest"), "--print", "path")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
