package mail

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/mail/decode"
	"github.com/calternal/calternal/internal/server/storage/memory"
)

// The sender controls every field, so each has a limit, and no message can make a
// reply too large to read.
const (
	maxText      = 128 << 10
	maxSource    = 2 << 20 // of encoded text, most of which may be markup
	maxTextParts = 50
	maxSubject   = 2000
	maxName      = 255
	maxAddresses = 100
)

// MailAddress is a sender or a recipient.
type MailAddress struct {
	Name    string `json:"name,omitempty"`
	Address string `json:"address"`
}

// MailFlags is the state of a message that can change.
type MailFlags struct {
	Seen     bool     `json:"seen"`
	Flagged  bool     `json:"flagged"`
	Answered bool     `json:"answered"`
	Draft    bool     `json:"draft"`
	Deleted  bool     `json:"deleted" doc:"Another program has marked it for removal"`
	Keywords []string `json:"keywords"`
}

// MailSummary is a message as a list shows it.
type MailSummary struct {
	ID         string        `json:"id" doc:"Stays the same until the message is moved"`
	Mailbox    string        `json:"mailbox"`
	ReceivedAt time.Time     `json:"received_at" doc:"When its server took it in; lists are in this order"`
	From       []MailAddress `json:"from"`
	To         []MailAddress `json:"to"`
	Subject    string        `json:"subject"`
	Size       int64         `json:"size" doc:"Of the raw message"`
	MailFlags
	Truncated bool `json:"truncated" doc:"Some text or header was cut; the raw message has it all"`
}

// MailAttachment is a part of a message that is not its text.
type MailAttachment struct {
	Part string `json:"part"`
	Name string `json:"name" doc:"As its sender gave it, which may be empty or unsafe as a file's name"`
	Type string `json:"type"`
	Size int64  `json:"size" doc:"An estimate; a download tells exactly"`
}

// MailMessage is a decoded message.
type MailMessage struct {
	MailSummary
	Cc          []MailAddress    `json:"cc"`
	ReplyTo     []MailAddress    `json:"reply_to"`
	SentAt      *time.Time       `json:"sent_at,omitempty" doc:"As its sender claims"`
	MessageID   string           `json:"message_id,omitempty"`
	Attachments []MailAttachment `json:"attachments"`
	Garbled     bool             `json:"garbled" doc:"The text's charset is unknown or its encoding damaged"`
	Text        string           `json:"text"`
}

func summaryItems() imap.FetchOptions {
	return imap.FetchOptions{Envelope: true, Flags: true, RFC822Size: true}
}

func flagsOf(flags []imap.Flag) MailFlags {
	shown := MailFlags{hasFlag(flags, imap.FlagSeen), hasFlag(flags, imap.FlagFlagged), hasFlag(flags, imap.FlagAnswered),
		hasFlag(flags, imap.FlagDraft), hasFlag(flags, imap.FlagDeleted), []string{}}
	for _, flag := range flags {
		if !strings.HasPrefix(string(flag), `\`) {
			shown.Keywords = append(shown.Keywords, string(flag))
		}
	}
	slices.Sort(shown.Keywords)
	return shown
}

func hasFlag(flags []imap.Flag, wanted imap.Flag) bool {
	return slices.ContainsFunc(flags, func(flag imap.Flag) bool { return strings.EqualFold(string(flag), string(wanted)) })
}

func (s *session) summary(message *imapclient.FetchMessageBuffer) MailSummary {
	envelope := cmp.Or(message.Envelope, &imap.Envelope{})
	m := MailSummary{ID: s.ref(message.UID).String(), Mailbox: s.mailbox, ReceivedAt: message.InternalDate.UTC(),
		Size: message.RFC822Size, MailFlags: flagsOf(message.Flags)}
	from, to, subject := m.addresses(envelope.From), m.addresses(envelope.To), m.clip(envelope.Subject, maxSubject)
	m.From, m.To, m.Subject = from, to, subject
	return m
}

func (m *MailSummary) clip(text string, limit int) string {
	text, cut := decode.Clip(text, limit)
	m.Truncated = m.Truncated || cut
	return text
}

func (m *MailSummary) addresses(list []imap.Address) []MailAddress {
	shown := []MailAddress{}
	for _, a := range list {
		if len(shown) == maxAddresses {
			m.Truncated = true
			break
		}
		if a.Addr() != "" { // the start and end of a group have none
			shown = append(shown, MailAddress{m.clip(a.Name, maxName), m.clip(a.Addr(), maxName)})
		}
	}
	return shown
}

func (h *handlers) get(x *api.Exchange, in *ByMessage) (m MailMessage, err error) {
	items := summaryItems()
	items.BodyStructure = &imap.FetchItemBodyStructure{Extended: true}
	err = h.withMessage(x, *in, readOnly, items, func(s *session, message *imapclient.FetchMessageBuffer) error {
		m = MailMessage{MailSummary: s.summary(message), Attachments: []MailAttachment{}}
		envelope := cmp.Or(message.Envelope, &imap.Envelope{})
		m.Cc, m.ReplyTo, m.MessageID = m.addresses(envelope.Cc), m.addresses(envelope.ReplyTo), m.clip(envelope.MessageID, maxSubject)
		// JSON cannot hold every date and offset that a header can.
		if sent := envelope.Date.UTC(); !sent.IsZero() && sent.Year() > 0 && sent.Year() <= 9999 {
			m.SentAt = &sent
		}
		body, attachments := decode.Split(message.BodyStructure)
		for _, part := range attachments {
			m.Attachments = append(m.Attachments, MailAttachment{part.Number(), m.clip(part.Name, maxSubject), m.clip(part.Type, maxName), part.Size()})
		}
		return s.readText(&m, message.UID, body)
	})
	return m, err
}

// readText fetches the text and no attachment, however large the message is.
func (s *session) readText(m *MailMessage, uid imap.UID, body []decode.Part) error {
	var texts []string
	room := int64(maxSource)
	var size int64
	for _, part := range body {
		size += part.Size()
	}
	// The source is copied as it is fetched, decoded and stripped of its markup.
	if err := memory.Need(s.ctx, 16*min(size, room)); err != nil {
		return err
	}
	for i, part := range body {
		if i == maxTextParts || room <= 0 {
			m.Truncated = true
			break
		}
		section := &imap.FetchItemBodySection{Part: part.Path, Peek: true, Partial: &imap.SectionPartial{Size: room}}
		message, err := s.fetchOne(uid, imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{section}})
		if err != nil {
			return err
		}
		source := message.FindBodySection(section)
		text, exact := part.Text(bytes.NewReader(source))
		if room -= int64(len(source)); room <= 0 {
			m.Truncated = true
		} else if !exact {
			m.Garbled = true
		}
		texts = append(texts, text)
	}
	m.Text = m.clip(strings.Join(texts, "\n"), maxText)
	return nil
}
