// Package faultproxy is a loopback TCP proxy for tests and benchmarks. It
// counts the bytes that pass each way, adds a round-trip delay without limiting
// throughput, and stops the stream at an exact byte, so that a fault is placed
// by what was sent and never by the clock.
package faultproxy

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"
)

// Direction is the way that bytes travel.
type Direction int

// Up is from the client to the server, and Down is back.
const (
	Up Direction = iota
	Down
)

// Proxy passes connections on to one server. It is safe for concurrent use.
type Proxy struct {
	listener net.Listener
	delay    time.Duration // each way
	meters   [2]meter

	mu     sync.Mutex
	target string
	links  map[*link]struct{}
}

// Start listens on a free loopback port and passes connections to target, a
// host:port or an http:// origin. Every byte arrives roundTrip/2 late each way.
func Start(target string, roundTrip time.Duration) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the proxy: %w", err)
	}
	p := &Proxy{listener: listener, delay: roundTrip / 2, links: map[*link]struct{}{}}
	p.Retarget(target)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p, nil
}

// URL is the http:// origin that clients use.
func (p *Proxy) URL() string { return "http://" + p.listener.Addr().String() }

// Retarget sends new connections elsewhere, so that a server which restarts on
// another port keeps its address.
func (p *Proxy) Retarget(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = strings.TrimPrefix(target, "http://")
}

// Bytes is how much has passed one way over all connections, headers included.
func (p *Proxy) Bytes(d Direction) int64 { return p.meters[d].total() }

// After calls hook once, when exactly n more bytes have passed one way. Nothing
// else passes that way until hook returns, so a hook that blocks holds the
// stream; After(Up, n, p.Cut) cuts it. A later call replaces a hook that has
// not run, and a nil hook removes it.
func (p *Proxy) After(d Direction, n int64, hook func()) { p.meters[d].arm(n, hook) }

// Cut closes every open connection and drops what has not passed yet. New
// connections are still served.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.cut()
	}
}

// Close cuts every connection and stops listening.
func (p *Proxy) Close() {
	_ = p.listener.Close() // Fails only when closed twice.
	p.Cut()
}

func (p *Proxy) serve(client net.Conn) {
	p.mu.Lock()
	target := p.target
	p.mu.Unlock()
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", target)
	if err != nil {
		_ = client.Close() // The client learns of the failure as it would from a real proxy.
		return
	}
	l := &link{client: client, server: server}
	p.mu.Lock()
	p.links[l] = struct{}{}
	p.mu.Unlock()

	var both sync.WaitGroup
	both.Go(func() { l.relay(server, client, &p.meters[Up], p.delay) })
	both.Go(func() { l.relay(client, server, &p.meters[Down], p.delay) })
	both.Wait()
	l.cut()

	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}
