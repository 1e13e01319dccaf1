package workload

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/pki"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/process"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/relay"
)

const portForwardProtocol = "portforward.k8s.io"

// kubelet serves port-forwards for all of a cluster's Nodes. KubeadmControlPlane reaches etcd that way.
type kubelet struct {
	address netip.AddrPort
	server  *http.Server
	resolve func(pod string, port int) (netip.AddrPort, error)
}

func startKubelet(ca *pki.Authority, resolve func(pod string, port int) (netip.AddrPort, error)) (*kubelet, error) {
	config, err := ca.ServerConfig("kubelet")
	if err != nil {
		return nil, err
	}
	listener, address, err := listen()
	if err != nil {
		return nil, err
	}
	k := &kubelet{address: address, resolve: resolve}
	mux := http.NewServeMux()
	mux.HandleFunc("/portForward/kube-system/{pod}", k.portForward)
	k.server = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = k.server.Serve(tls.NewListener(listener, config)) }()
	return k, nil
}

func listen() (net.Listener, netip.AddrPort, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(process.Loopback, 0)))
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	return listener, netip.AddrPortFrom(process.Loopback, uint16(listener.Addr().(*net.TCPAddr).Port)), nil
}

func (k *kubelet) close() { k.server.Close() }

func (k *kubelet) portForward(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{portForwardProtocol}); err != nil {
		return
	}
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replySent <-chan struct{}) error {
		go func() {
			<-replySent
			k.serveStream(r.PathValue("pod"), stream)
		}()
		return nil
	})
	if conn == nil {
		return
	}
	defer conn.Close()
	<-conn.CloseChan()
}

func (k *kubelet) serveStream(pod string, stream httpstream.Stream) {
	defer stream.Close()
	if stream.Headers().Get(corev1.StreamType) != corev1.StreamTypeData {
		return
	}
	port, err := strconv.Atoi(stream.Headers().Get(corev1.PortHeader))
	if err != nil {
		return
	}
	address, err := k.resolve(pod, port)
	if err != nil {
		return
	}
	if server, err := net.Dial("tcp", address.String()); err == nil {
		relay.Splice(stream, server)
	}
}
