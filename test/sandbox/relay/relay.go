// Package relay forwards TCP connections on loopback, in place of a load balancer or a Service.
package relay

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
)

// Route is one way to serve a connection.
type Route struct {
	To netip.AddrPort
	// Live, if set, is asked before the client's bytes are passed on. The connection ends once it is false.
	Live func() bool
}

func (r Route) live() bool { return r.Live == nil || r.Live() }

// Relay is a listening forwarder.
type Relay struct {
	listener net.Listener
	routes   func(source netip.Addr) []Route
	served   sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	clients map[net.Conn]Route
}

// Listen forwards each connection to address along the first of its routes that accepts it.
func Listen(address netip.AddrPort, routes func(source netip.Addr) []Route) (*Relay, error) {
	if !address.Addr().IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address", address.Addr())
	}
	listener, err := net.Listen("tcp", address.String())
	if err != nil {
		return nil, err
	}
	r := &Relay{listener: listener, routes: routes, clients: map[net.Conn]Route{}}
	r.served.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.served.Go(func() { r.serve(client) })
		}
	})
	return r, nil
}

func (r *Relay) serve(client net.Conn) {
	defer client.Close()
	for _, route := range r.routes(client.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()) {
		server, err := net.Dial("tcp", route.To.String())
		if err != nil {
			continue
		}
		defer server.Close()
		if r.track(client, route) {
			defer r.forget(client)
			Splice(guarded{client, route}, server)
		}
		return
	}
}

func (r *Relay) track(client net.Conn, route Route) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clients[client] = route
	return !r.closed
}

func (r *Relay) forget(client net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.clients, client)
}

// Prune ends the connections whose route is no longer live, including idle ones such as watches.
func (r *Relay) Prune() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for client, route := range r.clients {
		if r.closed || !route.live() {
			client.Close()
		}
	}
}

// Close stops listening and ends every connection.
func (r *Relay) Close() {
	r.listener.Close()
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.Prune()
	r.served.Wait()
}

type guarded struct {
	io.ReadWriteCloser
	route Route
}

func (g guarded) Read(p []byte) (int, error) {
	n, err := g.ReadWriteCloser.Read(p)
	if !g.route.live() {
		return 0, net.ErrClosed
	}
	return n, err
}

// Splice copies both ways until either side ends, then closes both.
func Splice(a, b io.ReadWriteCloser) {
	ended := make(chan struct{}, 2)
	pipe := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		ended <- struct{}{}
	}
	go pipe(a, b)
	go pipe(b, a)
	<-ended
	a.Close()
	b.Close()
}
