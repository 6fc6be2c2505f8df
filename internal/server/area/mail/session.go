package mail

import (
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/mail/remote"
	"github.com/calternal/calternal/internal/server/fault"
)

const inbox = "INBOX"

// ref identifies a message. IMAP never reuses these four values for another, so an
// ID needs no table, and a stale ID finds nothing rather than the wrong message.
type ref struct {
	account  string
	mailbox  string
	validity uint32
	uid      imap.UID
}

func (m ref) String() string {
	return fmt.Sprintf("%s-%x-%x-%s", m.account, m.validity, uint32(m.uid), base64.RawURLEncoding.EncodeToString([]byte(m.mailbox)))
}

func parseRef(id string) (m ref, err error) {
	if fields := strings.SplitN(id, "-", 4); len(fields) == 4 {
		// A field that cannot be read fails the comparison below.
		validity, _ := strconv.ParseUint(fields[1], 16, 32)
		uid, _ := strconv.ParseUint(fields[2], 16, 32)
		mailbox, _ := base64.RawURLEncoding.DecodeString(fields[3])
		m = ref{fields[0], string(mailbox), uint32(validity), imap.UID(uid)}
	}
	// UID 0 would be sent as *, which means the newest message.
	if m.account == "" || m.uid == 0 || m.String() != id {
		return m, errNoMessage()
	}
	return m, nil
}

func errNoMessage() error {
	return fault.Missing("no message has that ID").Hint("moving a message changes its ID; see 'calternal mail list'")
}

func errNoMailbox(name string) error {
	return fault.Missing("there is no mailbox %.200q", name).Hint("see 'calternal action mail list-mailboxes'")
}

// canonicalMailbox normalises the case of INBOX, the only name in which IMAP ignores it,
// so that each message has one ID.
func canonicalMailbox(mailbox string) string {
	if mailbox == "" || strings.EqualFold(mailbox, inbox) {
		return inbox
	}
	return mailbox
}

// session is one request's use of a connection. Its methods return faults.
type session struct {
	*remote.Conn
	ctx     context.Context
	account string
	cache   cache
	// mailbox and state are set by the last call of open.
	mailbox string
	state   *imap.SelectData
}

type access bool

const readOnly, readWrite access = true, false

// open selects a mailbox and records its current state.
func (s *session) open(mailbox string, mode access) (err error) {
	s.mailbox = canonicalMailbox(mailbox)
	s.state, err = s.Open(s.ctx, s.mailbox, mode == readOnly)
	if refusal := remote.Refusal(err); refusal != nil && (refusal.Code == "" || isMissingMailbox(refusal)) {
		return errNoMailbox(s.mailbox)
	}
	return s.Explain(err)
}

func isMissingMailbox(refusal *imap.Error) bool {
	return refusal.Code == imap.ResponseCodeNonExistent || refusal.Code == imap.ResponseCodeTryCreate
}

func (s *session) ref(uid imap.UID) ref { return ref{s.account, s.mailbox, s.state.UIDValidity, uid} }

// fetch returns those of the messages that still exist.
func (s *session) fetch(uids imap.UIDSet, items imap.FetchOptions) (map[imap.UID]*imapclient.FetchMessageBuffer, error) {
	items.UID, items.InternalDate = true, true
	list, err := s.Fetch(uids, &items).Collect()
	found := make(map[imap.UID]*imapclient.FetchMessageBuffer, len(list))
	for _, message := range list {
		// A reply without a date is an unsolicited update of flags that another client
		// changed.
		if !message.InternalDate.IsZero() {
			found[message.UID] = message
		}
	}
	if refusal := remote.Refusal(err); refusal != nil && refusal.Code == "EXPUNGEISSUED" {
		err = nil
	}
	return found, s.Explain(err)
}

func (s *session) fetchOne(uid imap.UID, items imap.FetchOptions) (*imapclient.FetchMessageBuffer, error) {
	found, err := s.fetch(imap.UIDSetNum(uid), items)
	if err == nil && found[uid] == nil {
		err = errNoMessage()
	}
	return found[uid], err
}

// matching returns the UIDs that a search finds, as ranges where the server can.
func (s *session) matching(criteria *imap.SearchCriteria) (imap.UIDSet, error) {
	found, err := s.UIDSearch(criteria, &imap.SearchOptions{ReturnAll: s.Caps().Has(imap.CapESearch)}).Wait()
	if err != nil {
		return nil, s.Explain(err)
	}
	uids, _ := found.All.(imap.UIDSet) // nil when there are none
	return uids, nil
}

// ByMessage is the input that names a message.
type ByMessage struct {
	ID string `path:"id" maxLength:"2048" doc:"The message's ID" example:"n7c2kq4xw5hrb3zm-1-2a-SU5CT1g"`
}

// withMessage opens a message's mailbox, fetches items of it, and runs work.
func (h *handlers) withMessage(x *api.Exchange, in ByMessage, mode access, items imap.FetchOptions,
	work func(*session, *imapclient.FetchMessageBuffer) error,
) error {
	m, err := parseRef(in.ID)
	if err != nil {
		return err
	}
	return h.connect(x, m.account, func(s *session) error {
		if err := s.open(m.mailbox, mode); err != nil {
			return err
		}
		if s.ref(m.uid) != m {
			return errNoMessage()
		}
		if mode == readWrite && s.state.ReadOnly {
			return fault.New(fault.Conflict, "mail_refused", "the mailbox %q is read-only", s.mailbox)
		}
		message, err := s.fetchOne(m.uid, items)
		if err != nil {
			return err
		}
		return work(s, message)
	})
}
