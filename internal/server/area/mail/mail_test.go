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

// fixture is a server that is allowed to reach a test IMAP server.
type fixture struct {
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

func withoutAccount(t *testing.T, start func() (*mailtest.Server, error)) fixture {
	t.Helper()
	remote, err := start()
	if errors.Is(err, mailtest.ErrNoDovecot) {
		t.Skip(err)
	}
	must(t, err)
	t.Cleanup(remote.Close)
	r := fixture{servertest.Start(t), remote, t}
	r.Do(http.MethodPost, outbound, servertest.JSON{"address": mailtest.Host})
	return r
}

func withAccount(t *testing.T, start func() (*mailtest.Server, error)) fixture {
	t.Helper()
	r := withoutAccount(t, start)
	r.Do(http.MethodPost, accounts, r.imap.Account()).Want(http.StatusCreated)
	return r
}

// onBothServers runs a test against the in-memory server and against Dovecot.
func onBothServers(t *testing.T, test func(*testing.T, fixture)) {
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

// deliver adds messages to the inbox, and returns the path of the newest.
func (r fixture) deliver(mail ...mailtest.Message) string {
	r.t.Helper()
	must(r.t, r.imap.Deliver("INBOX", mail...))
	return messages + "/" + r.Get(messages+"?limit=1").Text("items.0.id")
}

// markDeleted does what another mail program would.
func (r fixture) markDeleted(uid imap.UID, expunge bool) {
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
