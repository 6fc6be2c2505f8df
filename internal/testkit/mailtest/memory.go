package mailtest

import (
	"crypto/tls"
	"errors"
	"io"
	"log"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
)

// Session is one connection's side of the in-memory server.
type Session interface {
	imapserver.SessionMove
}

// Memory describes go-imap's in-memory server. Its zero value is a server with no faults.
type Memory struct {
	// Caps are those beside IMAP4rev1; nil means MOVE, UIDPLUS and ESEARCH.
	Caps []imap.Cap
	// Wrap lets a test watch a connection's commands, or make them fail.
	Wrap func(Session, *imapserver.Conn) Session
}

// Start starts the server.
func (m Memory) Start() (*Server, error) {
	s, secure, plain, err := prepare()
	if err != nil {
		return nil, err
	}
	user, store := imapmemserver.NewUser(Username, Password), imapmemserver.New()
	store.AddUser(user)
	pair, err := tls.X509KeyPair([]byte(s.CA), []byte(s.key))
	if err := errors.Join(err, user.Create("INBOX", nil), user.Create("Archive", nil)); err != nil {
		return nil, err
	}
	if m.Caps == nil {
		m.Caps = []imap.Cap{imap.CapMove, imap.CapUIDPlus, imap.CapESearch}
	}
	caps := imap.CapSet{imap.CapIMAP4rev1: {}}
	for _, name := range m.Caps {
		caps[name] = struct{}{}
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}}
	server := imapserver.New(&imapserver.Options{
		Caps: caps, TLSConfig: config, Logger: log.New(io.Discard, "", 0),
		NewSession: func(conn *imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			session := store.NewSession().(Session)
			if m.Wrap != nil {
				session = m.Wrap(session, conn)
			}
			return session, nil, nil
		},
	})
	go func() { _ = server.Serve(tls.NewListener(secure, config)) }()
	go func() { _ = server.Serve(plain) }()
	s.Close = func() { _ = server.Close() }
	return s, nil
}
