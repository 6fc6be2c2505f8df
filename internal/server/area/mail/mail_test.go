package mail_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/calternal/calternal/internal/testkit/mailtest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

const accounts, messages, outbound = "/api/v1/mail/accounts", "/api/v1/mail/messages", "/api/v1/system/outbound"

// rig is a server that may reach an IMAP server.
type rig struct {
	*servertest.Server
	imap *mailtest.Server
	t    *testing.T
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bare(t *testing.T, start func() (*mailtest.Server, error)) rig {
	t.Helper()
	remote, err := start()
	if errors.Is(err, mailtest.ErrNoDovecot) {
		t.Skip(err)
	}
	must(t, err)
	t.Cleanup(remote.Close)
	r := rig{servertest.Start(t), remote, t}
	r.Do(http.MethodPost, outbound, servertest.JSON{"address": mailtest.Host})
	return r
}

func withAccount(t *testing.T, start func() (*mailtest.Server, error)) rig {
	t.Helper()
	r := bare(t, start)
	r.Do(http.MethodPost, accounts, r.imap.Account()).Want(http.StatusCreated)
	return r
}

// onBoth runs a test against the in-memory server and against Dovecot.
func onBoth(t *testing.T, test func(*testing.T, rig)) {
	t.Parallel()
	for name, start := range map[string]func() (*mailtest.Server, error){
		"memory": mailtest.Memory{}.Start, "dovecot": func() (*mailtest.Server, error) { return mailtest.Dovecot(nil) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, withAccount(t, start))
		})
	}
}

// deliver returns the path of the newest message.
func (r rig) deliver(mail ...mailtest.Message) string {
	r.t.Helper()
	must(r.t, r.imap.Deliver("INBOX", mail...))
	return messages + "/" + r.Get(messages+"?limit=1").Text("items.0.id")
}

// markDeleted does what another mail program would.
func (r rig) markDeleted(uid imap.UID, expunge bool) {
	r.t.Helper()
	must(r.t, r.imap.With(func(c *imapclient.Client) error {
		_, err := c.Select("INBOX", nil).Wait()
		err = errors.Join(err, c.Store(imap.UIDSetNum(uid), &imap.StoreFlags{Op: imap.StoreFlagsAdd, Flags: []imap.Flag{imap.FlagDeleted}}, nil).Close())
		if expunge {
			err = errors.Join(err, c.Expunge().Close())
		}
		return err
	}))
}
