package faultproxy

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	readSize = 64 << 10
	// inFlight is how many reads a delayed connection holds each way: up to
	// 256 MiB, more than loopback carries in any delay worth measuring.
	inFlight = 4096
)

// link is one client's connection and the proxy's own to the server.
type link struct {
	client, server net.Conn
	dead           atomic.Bool
}

func (l *link) cut() {
	l.dead.Store(true)
	_, _ = l.client.Close(), l.server.Close() // Either may be closed already.
}

// segment is one read on its way through the proxy.
type segment struct {
	data []byte
	due  time.Time
}

// relay copies src to dst until src ends, and passes the end on. Reading runs
// ahead of writing, so a delay postpones bytes without slowing their flow.
func (l *link) relay(dst, src net.Conn, m *meter, delay time.Duration) {
	depth := inFlight
	if delay == 0 {
		depth = 0
	}
	queue := make(chan segment, depth)
	go func() {
		defer close(queue)
		buffer := make([]byte, readSize)
		for {
			n, err := src.Read(buffer)
			if n > 0 {
				queue <- segment{bytes.Clone(buffer[:n]), time.Now().Add(delay)}
			}
			if err != nil {
				return
			}
		}
	}()
	// After a failed write the rest is dropped, but the other way stays open:
	// a server may answer and hang up before it has read the whole request.
	broken := false
	for s := range queue {
		time.Sleep(time.Until(s.due))
		for len(s.data) > 0 && !broken && !l.dead.Load() {
			n, resume := m.admit(len(s.data))
			_, err := dst.Write(s.data[:n])
			s.data, broken = s.data[n:], err != nil
			resume()
		}
	}
	if tcp, ok := dst.(*net.TCPConn); ok {
		_ = tcp.CloseWrite() // Fails only when dst is gone.
	}
}

// meter counts one direction over all connections and holds its hook.
type meter struct {
	gate sync.Mutex // Holding this while a hook runs stops all other bytes.

	mu     sync.Mutex
	passed int64
	tripAt int64
	hook   func()
}

func (m *meter) total() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.passed
}

func (m *meter) arm(n int64, hook func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tripAt, m.hook = m.passed+n, hook
}

// admit counts as many of want bytes as may pass now. The caller writes them
// and then calls resume, which runs the hook if they reached it.
func (m *meter) admit(want int) (n int, resume func()) {
	m.gate.Lock()
	m.mu.Lock()
	defer m.mu.Unlock()
	hook := m.hook
	if hook == nil || m.passed+int64(want) < m.tripAt {
		m.passed += int64(want)
		m.gate.Unlock()
		return want, func() {}
	}
	n = int(m.tripAt - m.passed)
	m.passed, m.hook = m.tripAt, nil
	return n, func() {
		defer m.gate.Unlock()
		hook()
	}
}
