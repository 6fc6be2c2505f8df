package mail_test

import (
	"net/http"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"github.com/calternal/calternal/internal/testkit/mailtest"
)

func TestFlags(t *testing.T) {
	onBothServers(t, func(_ *testing.T, r fixture) {
		path := r.deliver(mailtest.Numbered(2)...) + "/flags"
		r.Do(http.MethodPost, path, `{"seen":true,"flagged":true,"add_keywords":["work"]}`).Want(http.StatusOK).Has("keywords", `["work"]`)
		r.Get(messages+"?unseen=true").Has("items.#.subject", `["Message 0"]`)
		r.Do(http.MethodPost, path, `{"seen":false,"remove_keywords":["work"]}`).Has("seen", "false").Has("flagged", "true").Has("keywords", "[]")
		r.Get(messages + "?unseen=true")
		r.markDeleted(1, false) // while a kept connection has the mailbox open
		r.Get(messages).Has("items.#.deleted", "[false,true]")
		for _, body := range []string{`{}`, `{"add_keywords":["\\Deleted"]}`, `{"add_keywords":["a b"]}`, `{"add_keywords":["a"],"remove_keywords":["A"]}`} {
			r.Do(http.MethodPost, path, body).Want(http.StatusUnprocessableEntity)
		}
	})
}

func checkMoves(_ *testing.T, r fixture) {
	path := r.deliver(mailtest.Numbered(2)...)
	r.markDeleted(1, false)
	r.Do(http.MethodPost, path+"/move", `{"mailbox":"Nowhere"}`).Want(http.StatusNotFound)
	r.Get(path).Has("deleted", "false")
	moved := r.Do(http.MethodPost, path+"/move", `{"mailbox":"Archive"}`).Want(http.StatusOK)
	r.Get(messages+"/"+moved.Text("id")).Has("subject", "Message 1").Has("mailbox", "Archive").Has("seen", "false")
	r.Do(http.MethodPost, path+"/move", `{"mailbox":"Archive"}`).Want(http.StatusNotFound)
	r.Get(messages).Has("items.#.subject", `["Message 0"]`).Has("items.0.deleted", "true")
}

func TestAMoveTouchesOneMessageAndTellsItsNewID(t *testing.T) { onBothServers(t, checkMoves) }

func TestMovesWithoutTheExtension(t *testing.T) {
	checkMoves(t, withAccount(t, mailtest.Memory{Caps: []imap.Cap{imap.CapUIDPlus}}.Start))

	r := withAccount(t, mailtest.Memory{Caps: []imap.Cap{}}.Start)
	path := r.deliver(mailtest.Numbered(1)...)
	r.Do(http.MethodPost, path+"/move", `{"mailbox":"Archive"}`).Fails(http.StatusConflict, "mail_refused")
	r.Get(path)
}

// lostReplySession is an IMAP session that makes each change, but loses the reply.
type lostReplySession struct {
	mailtest.Session
	conn *imapserver.Conn
}

func (d lostReplySession) Store(w *imapserver.FetchWriter, set imap.NumSet, flags *imap.StoreFlags, options *imap.StoreOptions) error {
	defer d.conn.NetConn().Close()
	return d.Session.Store(w, set, flags, options)
}

func (d lostReplySession) Move(_ *imapserver.MoveWriter, set imap.NumSet, to string) error {
	defer d.conn.NetConn().Close()
	_, err := d.Copy(set, to)
	return err
}

func TestALostAnswerIsAnUnknownOutcomeAndNoReplay(t *testing.T) {
	r := withAccount(t, mailtest.Memory{Wrap: func(s mailtest.Session, c *imapserver.Conn) mailtest.Session { return lostReplySession{s, c} }}.Start)
	path := r.deliver(mailtest.Numbered(1)...)
	r.Do(http.MethodPost, path+"/flags", `{"seen":true}`).Fails(http.StatusServiceUnavailable, "mail_outcome_unknown")
	r.Get(path).Has("seen", "true")
	r.Do(http.MethodPost, path+"/move", `{"mailbox":"Archive"}`).Fails(http.StatusServiceUnavailable, "mail_outcome_unknown")
	r.Get(messages+"?mailbox=Archive").Has("items.#", "1")

	r.imap.Close()
	r.Do(http.MethodPost, path+"/move", `{"mailbox":"Archive"}`).Fails(http.StatusServiceUnavailable, "mail_unreachable")
}
