package mail_test

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/calternal/calternal/internal/testkit/mailtest"
	"github.com/calternal/calternal/internal/testkit/servertest"
)

func (r fixture) add(changes servertest.JSON) servertest.Reply {
	r.t.Helper()
	body := r.imap.Account()
	maps.Copy(body, changes)
	return r.Do(http.MethodPost, accounts, body)
}

func TestOnlyAnAccountThatWorksIsAdded(t *testing.T) {
	onBothServers(t, func(t *testing.T, r fixture) {
		other, err := mailtest.Memory{}.Start()
		must(t, err)
		defer other.Close()
		starttls := r.imap.StartTLSPort
		for _, c := range []struct {
			code    string
			changes servertest.JSON
		}{
			{"mail_login_failed", servertest.JSON{"password": mailtest.Password + "!"}},
			{"mail_certificate", servertest.JSON{"ca": ""}},
			{"mail_certificate", servertest.JSON{"ca": other.CA}},
			{"mail_certificate", servertest.JSON{"ca": other.CA, "security": "starttls", "port": starttls}},
			{"mail_unreachable", servertest.JSON{"port": starttls}},
			{"invalid_input", servertest.JSON{"ca": "not PEM"}},
			{"invalid_input", servertest.JSON{"security": "none"}},
			{"invalid_input", servertest.JSON{"password": "two\r\nlines"}},
			{"invalid_input", servertest.JSON{"host": "imaps://owner:" + mailtest.Password + "@" + mailtest.Host}},
		} {
			c.changes["name"] = "second"
			if reply := r.add(c.changes).Has("error.code", c.code); (reply.Status >= 500) != (c.code == "mail_unreachable") || strings.Contains(reply.Body, mailtest.Password) {
				t.Errorf("%v: status %d: %s", c.changes, reply.Status, reply.Body)
			}
		}
		r.add(servertest.JSON{"name": "two\nlines"}).Fails(http.StatusUnprocessableEntity, "invalid_input")
		r.add(nil).Fails(http.StatusConflict, "name_taken")
		r.Get(accounts).Has("items.#", "1")

		added := r.add(servertest.JSON{"name": "second", "security": "starttls", "port": starttls}).Want(http.StatusCreated)
		if strings.Contains(added.Body+r.Get(accounts).Body, mailtest.Password) {
			t.Error("a reply holds the password")
		}
		r.Do(http.MethodGet, messages, nil).Fails(http.StatusUnprocessableEntity, "invalid_input")
		r.Get("/api/v1/mail/mailboxes?account=second").Has("items.#.name", `["INBOX","Archive"]`).Has("items.0.messages", "0")
		r.Do(http.MethodPut, accounts+"/second/password", servertest.JSON{"password": "wrong"}).Fails(http.StatusConflict, "mail_login_failed")
		r.Get(messages + "?account=second")
		r.Do(http.MethodPut, accounts+"/second/password", servertest.JSON{"password": mailtest.Password}).Want(http.StatusOK)

		r.Do(http.MethodDelete, accounts+"/second", nil).Want(http.StatusNoContent)
		r.Do(http.MethodGet, messages+"?account=second", nil).Want(http.StatusNotFound)
		if _, err := os.Stat(filepath.Join(r.Dir, "cache", "mail", added.Text("id"))); err == nil {
			t.Error("the removed account's cache is still there")
		}
	})
}

func TestMailIsItsUsersAlone(t *testing.T) {
	r := withAccount(t, mailtest.Memory{}.Start)
	path := r.deliver(mailtest.WithFiles(mailtest.File{Name: "a", Content: "a"}))
	limited := r.Do(http.MethodPost, "/api/v1/account/app-passwords", servertest.JSON{"name": "notes", "prefixes": []string{"Notes"}}).Want(http.StatusCreated)
	member := r.Member("member")
	member.Get(accounts).Has("items.#", "0")
	for status, other := range map[int]servertest.Client{http.StatusNotFound: member, http.StatusForbidden: r.As(limited.Text("token"))} {
		for _, uri := range []string{messages, path, path + "/raw", path + "/attachments/2", messages + "?account=owner"} {
			other.Do(http.MethodGet, uri, nil).Want(status)
		}
		other.Do(http.MethodPost, path+"/move", servertest.JSON{"mailbox": "Archive"}).Want(status)
	}
	r.As(r.Mint("data")).Do(http.MethodPost, accounts, r.imap.Account()).Fails(http.StatusForbidden, "insufficient_scope")
	r.Advance(time.Hour)
	r.add(servertest.JSON{"name": "second"}).Fails(http.StatusForbidden, "fresh_auth_required")
	r.Get(path)
}

func TestAKeptConnectionDoesNotOutliveItsAllowance(t *testing.T) {
	r := withAccount(t, mailtest.Memory{}.Start)
	r.Get(messages)
	r.Do(http.MethodDelete, outbound+"?address="+mailtest.Host, nil).Want(http.StatusNoContent)
	r.Do(http.MethodGet, messages, nil).Has("error.code", "address_not_allowed")
	r.add(servertest.JSON{"name": "second"}).Has("error.code", "address_not_allowed")
}
