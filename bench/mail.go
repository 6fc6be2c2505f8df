package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/calternal/calternal/internal/testkit/mailtest"
)

// mailboxes times pages of two mailboxes in Dovecot, one ten times the other.
// They hold a half and a twentieth as many messages as there are Notes. The
// first listing of each, which builds its index, is not among the timed ones.
//
// Each has an account of its own, so `serve` keeps it open, as it does for
// someone who pages through one mailbox. --local logs in and opens it every time.
func mailboxes(ctx context.Context, b *bench) ([]row, error) {
	tenth := max(b.notes/20, 1)
	large, small := mailtest.Numbered(10*tenth), mailtest.Numbered(tenth)
	progress("delivering %d messages", len(large)+len(small))
	imap, err := mailtest.Dovecot(map[string][]mailtest.Message{"Large": large, "Small": small})
	if err != nil {
		return nil, err
	}
	defer imap.Close()
	r, err := b.serveSeeded(ctx, func(o owner) error {
		_, err := o.create(ctx, "system/outbound", `{"address":"`+mailtest.Host+`"}`)
		for _, name := range []string{"Large", "Small"} {
			account := imap.Account()
			account["name"] = name
			body, marshalErr := json.Marshal(account)
			_, refused := o.create(ctx, "mail/accounts", string(body))
			err = errors.Join(err, marshalErr, refused)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	defer r.stop()

	// page lists the 50 messages from the one numbered newest downward.
	page := func(mailbox string, newest int, more ...string) *command {
		return b.calternal(fmt.Sprintf(`"Message %d"`, newest), append([]string{"mail", "list", "--account", mailbox, "--mailbox", mailbox, "--limit", "50", "--json"}, more...)...)
	}
	middle := func(mailbox string, all []mailtest.Message) *command {
		return page(mailbox, len(all)/2, "--before", all[len(all)/2].Received.Add(time.Second).Format(time.RFC3339))
	}
	commands := []*command{
		r.signIn(page("Large", len(large)-1)), r.signIn(page("Small", len(small)-1)),
		r.signIn(middle("Large", large)), r.signIn(middle("Small", small)),
		page("Large", len(large)-1, "--local", r.dir), page("Small", len(small)-1, "--local", r.dir),
	}
	if err := b.measure(ctx, commands...); err != nil {
		return nil, err
	}
	var rows []row
	for i, job := range []string{"Newest 50 of %d messages", "Middle 50 of %d messages", "Newest 50 of %d messages, `--local`"} {
		rows = append(rows, within(fmt.Sprintf(job, len(large)), commands[2*i], fmt.Sprintf("of %d", len(small)), commands[2*i+1], 2))
	}
	return rows, nil
}
