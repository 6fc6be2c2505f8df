// Package remote holds the server's connections to IMAP servers.
//
// Each goes through package outbound, and a password is sent only after TLS has
// verified the host. No error holds a password or what a server said to one.
package remote

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/calternal/calternal/internal/server/area/mail/decode"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/outbound"
)

const (
	// StartTLS is the Security of a server that begins in the clear. Any other
	// means TLS from the first byte.
	StartTLS     = "starttls"
	loginTimeout = 20 * time.Second
	// maxReplies bounds what a server can make one request hold in memory.
	maxReplies = 64 << 20
)

// Login is how to reach an account.
type Login struct {
	Host, Security     string
	Port               int
	Username, Password string
	// CA is PEM, and takes the place of the system's authorities.
	CA     string
	Dialer outbound.Dialer
}

// Conn is a connection that has logged in.
type Conn struct {
	*imapclient.Client
	wire  *limitedConn
	login Login
	// examined is the server's reply to EXAMINE. It is nil unless a mailbox is open
	// read-only.
	examined *imap.SelectData
	// statusConn is a second connection, with no mailbox open, for STATUS commands. It is
	// dialled at most once.
	statusConn    *Conn
	statusDialled bool
}

// Expect raises the connection's read limit by this many bytes, for a reply that is
// streamed.
func (c *Conn) Expect(bytes int64) { c.wire.left.Add(bytes) }

// withTimeout runs work, and closes the connection if ctx ends or the limit passes
// first.
func (m *limitedConn) withTimeout(ctx context.Context, limit time.Duration, work func() error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { m.Close() })()
	m.left.Store(maxReplies)
	return work()
}

// limitedConn is a connection that fails once the server has sent more than its read
// limit.
type limitedConn struct {
	net.Conn
	left atomic.Int64
}

func (m *limitedConn) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	if m.left.Add(-int64(n)) < 0 {
		return 0, errors.New("the reply is too large")
	}
	return n, err
}

// Check logs in and disconnects, to verify the login.
func Check(ctx context.Context, login Login) error {
	c, err := dial(ctx, login)
	if err == nil {
		c.wire.Close()
	}
	return err
}

func dial(ctx context.Context, login Login) (*Conn, error) {
	config := &tls.Config{ServerName: login.Host}
	if login.CA != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(login.CA)) {
			return nil, fault.Invalidf("ca holds no certificate in PEM form").Hint("give a file that has a BEGIN CERTIFICATE line")
		}
	}
	socket, err := login.Dialer.DialContext(ctx, "tcp", login.address())
	if _, known := errors.AsType[*fault.Error](err); known {
		return nil, err
	} else if err != nil {
		return nil, unreachable("cannot connect to %s", login.address())
	}
	c := &Conn{wire: &limitedConn{Conn: socket}, login: login}
	if err := c.wire.withTimeout(ctx, loginTimeout, func() error { return c.logIn(config) }); err != nil {
		socket.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) logIn(config *tls.Config) (err error) {
	options := &imapclient.Options{TLSConfig: config, WordDecoder: decode.Words()}
	if c.login.Security == StartTLS {
		c.Client, err = imapclient.NewStartTLS(c.wire, options)
	} else {
		secure := tls.Client(c.wire, config)
		if err = secure.Handshake(); err == nil {
			c.Client = imapclient.New(secure, options)
			err = c.WaitGreeting()
		}
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fault.New(fault.Conflict, "mail_certificate", "the certificate of %s is expired, for another name or not trusted", c.login.Host).
			Hint("check the host's name; for a private authority, add the account with '--field-file ca=FILE'")
	} else if err != nil {
		return unreachable("%s does not answer as IMAP with security %s", c.login.address(), c.login.Security)
	}

	err = c.Login(c.login.Username, c.login.Password).Wait()
	// A refusal must not be Unavailable: a client's retries could lock the account.
	if refusal := Refusal(err); refusal != nil && refusal.Code != imap.ResponseCodeUnavailable {
		return fault.New(fault.Conflict, "mail_login_failed", "%s refused the user name or password", c.login.Host).
			Hint("many providers want an app password; 'calternal action mail set-password' changes a saved one")
	} else if err != nil {
		return unreachable("%s did not finish the login", c.login.address())
	}
	return nil
}

func (l Login) address() string { return net.JoinHostPort(l.Host, strconv.Itoa(l.Port)) }

// Refusal returns the server's NO or BAD reply, if err is one. The connection is
// still usable afterwards.
func Refusal(err error) *imap.Error {
	if refusal, ok := errors.AsType[*imap.Error](err); ok && refusal.Type != imap.StatusResponseTypeBye {
		return refusal
	}
	return nil
}

// unreachable returns a fault that tells clients nothing changed, so it must never
// be used for a write that was sent.
func unreachable(format string, args ...any) *fault.Error {
	return fault.New(fault.Unavailable, "mail_unreachable", format, args...).Hint("check the account's host, port and security, or try again later")
}

// Explain turns the failure of an IMAP command into a fault, and nil into nil.
func (c *Conn) Explain(err error) error {
	if err == nil {
		return nil
	}
	if refusal := Refusal(err); refusal != nil {
		return fault.New(fault.Conflict, "mail_refused", "%s refused: %.200q", c.login.Host, strings.ReplaceAll(refusal.Text, c.login.Password, "…"))
	}
	c.wire.Close()
	return unreachable("the connection to %s was lost, or its reply was unreadable or too slow", c.login.Host)
}
