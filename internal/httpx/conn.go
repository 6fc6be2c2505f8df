package httpx

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	smallWrite = 32 << 10
	largeWrite = 512 << 10
	// A write that takes longer than this is waiting for the link, not the CPU.
	quickWrite = 10 * time.Millisecond
)

// newTransport has no timeouts that could undercut Options.Timeout.
func newTransport() *http.Transport {
	buffers := &sync.Pool{New: func() any { return new([largeWrite]byte) }}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &bulkConn{Conn: conn, buffers: buffers}, nil
		},
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    maxParallel,
		IdleConnTimeout:        30 * time.Second,
		MaxResponseHeaderBytes: MaxFailure,
		// This serves chunked replies. A larger read goes past the buffer, as a
		// request's body goes past the write buffer.
		ReadBufferSize: 32 << 10,
		// One stream fills a gigabit at a round trip of 100 ms. The connection's
		// window bounds what all its streams hold in memory, and leaves room for
		// the others when one is not being read.
		HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 12 << 20, MaxReceiveBufferPerConnection: 16 << 20},
	}
}

// bulkConn sends large bodies in fewer system calls. net/http hides a body's
// WriterTo behind a LimitedReader, but hands the body to the ReadFrom of an
// unencrypted connection, which would otherwise copy 32 KiB at a time.
type bulkConn struct {
	net.Conn
	buffers *sync.Pool
}

// ReadFrom makes its writes larger only while the link keeps up, because the
// watchdog sees progress only between them.
func (c *bulkConn) ReadFrom(r io.Reader) (total int64, err error) {
	if limited, ok := r.(*io.LimitedReader); ok && limited.N <= 2*largeWrite {
		return io.Copy(c.Conn, r)
	}
	buffer := c.buffers.Get().(*[largeWrite]byte)
	defer c.buffers.Put(buffer)
	for size := smallWrite; ; {
		n, readErr := r.Read(buffer[:size])
		start := time.Now()
		n, err = c.Write(buffer[:n])
		total += int64(n)
		switch {
		case err != nil, errors.Is(readErr, io.EOF):
			return total, err
		case readErr != nil:
			return total, readErr
		case time.Since(start) < quickWrite:
			size = min(2*size, largeWrite)
		default:
			size = smallWrite
		}
	}
}
