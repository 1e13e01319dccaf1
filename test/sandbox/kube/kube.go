// Package kube runs etcd and kube-apiserver on loopback, for management planes and workload clusters alike.
package kube

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/pki"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/process"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/toolchain"
)

// LazyGC trades memory for the processor time that the sandbox's servers would spend collecting garbage.
const LazyGC = "GOGC=200"

// Etcd is a running single-member etcd.
type Etcd struct {
	URL     string
	process *process.Process
	data    string
}

// StartEtcd starts etcd with its data and log in dir.
func StartEtcd(ctx context.Context, dir string) (*Etcd, error) {
	path, err := toolchain.Etcd.Path(ctx)
	if err != nil {
		return nil, err
	}
	var clients, peers netip.AddrPort
	if err := process.FreeAddresses(&clients, &peers); err != nil {
		return nil, err
	}
	e := &Etcd{URL: "http://" + clients.String(), data: filepath.Join(dir, "etcd")}
	e.process, err = process.Start(process.Command{
		Path: path,
		Log:  filepath.Join(dir, "etcd.log"),
		Env:  []string{LazyGC},
		Args: []string{
			"--data-dir=" + e.data,
			"--listen-client-urls=" + e.URL,
			"--advertise-client-urls=" + e.URL,
			"--listen-peer-urls=http://" + peers.String(),
			"--unsafe-no-fsync",
			"--log-level=error",
		},
	})
	if err != nil {
		return nil, err
	}
	if err := e.process.WaitReady(ctx, &http.Client{}, e.URL+"/health"); err != nil {
		return nil, err
	}
	return e, nil
}

// Close kills etcd and removes its data.
func (e *Etcd) Close() {
	e.process.Kill()
	_ = os.RemoveAll(e.data)
}

// APIServer is a kube-apiserver with RBAC. It can be started again after it was killed.
type APIServer struct {
	Address netip.AddrPort
	// Admin connects directly, as a member of system:masters.
	Admin *rest.Config

	dir  string
	args []string
}

// APIServerOptions describes an APIServer.
type APIServerOptions struct {
	// Dir receives the certificates and the log. Its name is the prefix of the keys in etcd.
	Dir       string
	Etcd      *Etcd
	Authority *pki.Authority
	// Aliases are the other addresses under which clients reach the server.
	Aliases []netip.Addr
	Args    []string
}

// NewAPIServer picks a port and writes the certificates.
func NewAPIServer(o APIServerOptions) (*APIServer, error) {
	address, err := process.FreeAddress()
	if err != nil {
		return nil, err
	}
	admin, err := o.Authority.RESTConfig(address, "admin", "system:masters")
	if err != nil {
		return nil, err
	}
	serving, err := o.Authority.Serving("kube-apiserver", o.Aliases...)
	if err != nil {
		return nil, err
	}
	servingDir, clientDir := filepath.Join(o.Dir, "serving"), filepath.Join(o.Dir, "client")
	if err := serving.Write(servingDir); err != nil {
		return nil, err
	}
	if err := (pki.Pair{Cert: admin.CertData, Key: admin.KeyData}).Write(clientDir); err != nil {
		return nil, err
	}
	caFile, servingKey := filepath.Join(o.Dir, "ca.crt"), filepath.Join(servingDir, pki.KeyFile)
	if err := os.WriteFile(caFile, o.Authority.PEM, 0o600); err != nil {
		return nil, err
	}

	return &APIServer{Address: address, Admin: admin, dir: o.Dir, args: slices.Concat([]string{
		"--bind-address=" + address.Addr().String(),
		"--advertise-address=" + address.Addr().String(),
		fmt.Sprintf("--secure-port=%d", address.Port()),
		"--endpoint-reconciler-type=none",
		"--etcd-servers=" + o.Etcd.URL,
		"--etcd-prefix=/" + filepath.Base(o.Dir),
		"--tls-cert-file=" + filepath.Join(servingDir, pki.CertFile),
		"--tls-private-key-file=" + servingKey,
		"--client-ca-file=" + caFile,
		"--kubelet-certificate-authority=" + caFile,
		"--kubelet-client-certificate=" + filepath.Join(clientDir, pki.CertFile),
		"--kubelet-client-key=" + filepath.Join(clientDir, pki.KeyFile),
		"--kubelet-preferred-address-types=InternalIP",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + servingKey,
		"--service-account-signing-key-file=" + servingKey,
		"--service-cluster-ip-range=10.96.0.0/24",
		"--authorization-mode=RBAC",
		"--enable-priority-and-fairness=false",
		"--max-requests-inflight=0",
		"--max-mutating-requests-inflight=0",
	}, o.Args)}, nil
}

// Start starts the server and waits until it is ready.
func (s *APIServer) Start(ctx context.Context) (*process.Process, error) {
	path, err := toolchain.KubeAPIServer.Path(ctx)
	if err != nil {
		return nil, err
	}
	client, err := rest.HTTPClientFor(s.Admin)
	if err != nil {
		return nil, err
	}
	p, err := process.Start(process.Command{
		Path: path, Args: s.args, Env: []string{LazyGC}, Log: filepath.Join(s.dir, "kube-apiserver.log"),
	})
	if err != nil {
		return nil, err
	}
	if err := p.WaitReady(ctx, client, s.Admin.Host+"/readyz"); err != nil {
		return nil, err
	}
	return p, nil
}

// WriteKubeconfig stores a configuration from pki.Authority.RESTConfig as a kubeconfig file.
func WriteKubeconfig(path string, config *rest.Config) error {
	const name = "sandbox"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
}
