package mail

import (
	"cmp"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/area/mail/remote"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/field"
	"github.com/calternal/calternal/internal/server/service/outbound"
	"github.com/calternal/calternal/internal/server/storage/store"
	"github.com/calternal/calternal/internal/server/storage/tree"
)

const (
	maxAccounts = 20
	seeAccounts = "see 'calternal action mail list-accounts'"
)

// MailAccount is an IMAP account as clients see it. It has no password field.
type MailAccount struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Username  string    `json:"username"`
	Host      string    `json:"host"`
	Port      int       `json:"port"`
	Security  string    `json:"security" enum:"tls,starttls"`
	OwnCA     bool      `json:"own_ca" doc:"Whether it was added with an authority of its own"`
	CreatedAt time.Time `json:"created_at"`
}

type account struct {
	key      int64
	id, name string
	created  time.Time
	login    remote.Login
}

func (a *account) fields() []any {
	l := &a.login
	return []any{&a.key, &a.id, &a.name, &a.created, &l.Host, &l.Port, &l.Security, &l.Username, &l.Password, &l.CA}
}

func (a account) view() MailAccount {
	l := a.login
	return MailAccount{a.id, a.name, l.Username, l.Host, l.Port, l.Security, l.CA != "", a.created}
}

// accountsAfter lists the caller's accounts by key. It returns none for a caller
// who is limited to part of the Home, since mail is in no folder.
func accountsAfter(home *tree.Home, after int64, limit int) ([]account, error) {
	return store.All(home.Tx, (*account).fields, `SELECT key, id, name, created_at, host, port, security, username, password, ca
		FROM mail_accounts WHERE user = ? AND ? AND key > ? ORDER BY key LIMIT ?`, home.Reach.User, home.Reach.Whole, after, limit)
}

// findAccount returns the account with this ID or name. An empty name selects the
// caller's only account.
func findAccount(home *tree.Home, name string) (a account, err error) {
	all, err := accountsAfter(home, 0, maxAccounts)
	i := slices.IndexFunc(all, func(a account) bool { return name == "" || a.id == name || a.name == field.Canonical(name) })
	switch {
	case err != nil:
		return a, err
	case i < 0 && name == "":
		return a, fault.Missing("there is no mail account").Hint("see 'calternal action mail add-account --help'")
	case i < 0:
		return a, fault.Missing("no mail account has the ID or name %.80q", name).Hint(seeAccounts)
	case name == "" && len(all) > 1:
		return a, fault.Invalidf("there are %d mail accounts", len(all)).Hint("choose one with --account; " + seeAccounts)
	}
	a = all[i]
	a.login.Dialer, err = outbound.Load(home.Tx)
	return a, err
}

// connect runs work on a connection to the account that findAccount finds.
func (h *handlers) connect(x *api.Exchange, name string, work func(*session) error) error {
	var a account
	if err := x.Snapshot(func(c *api.Call) (err error) {
		a, err = findAccount(c.Home, name)
		return err
	}); err != nil {
		return err
	}
	return h.pool.Use(x.Request.Context(), x.Stopping, a.id, a.login, func(c *remote.Conn) error {
		return work(&session{Conn: c, ctx: x.Request.Context(), account: a.id, cache: cacheOf(x.Store, a.id)})
	})
}

func addAccount(c *api.Call, in *struct {
	Body struct {
		Host     string `json:"host" minLength:"1" maxLength:"253" doc:"The IMAP server" example:"imap.test"`
		Username string `json:"username" minLength:"1" maxLength:"320" doc:"The name to log in with" example:"me"`
		Password string `json:"password" minLength:"1" maxLength:"1024" writeOnly:"true" doc:"Never shown again" example:"pw"`
		Name     string `json:"name,omitempty" maxLength:"320" doc:"What to call it; the user name if absent"`
		Security string `json:"security,omitempty" enum:"tls,starttls" doc:"tls if absent"`
		Port     int    `json:"port,omitempty" minimum:"1" maximum:"65535" doc:"993, or 143 for starttls, if absent"`
		CA       string `json:"ca,omitempty" maxLength:"65536" doc:"The only authority to trust, in PEM"`
	}
}) (shown MailAccount, err error) {
	b := in.Body
	a := account{id: store.NewID(), login: remote.Login{
		Host: strings.ToLower(b.Host), Port: cmp.Or(b.Port, 993), Security: cmp.Or(b.Security, "tls"), Username: b.Username, Password: b.Password, CA: b.CA,
	}}
	if a.name, err = field.Line("account's name", cmp.Or(b.Name, b.Username)); err != nil {
		return shown, err
	}
	l := &a.login
	if l.Security == remote.StartTLS {
		l.Port = cmp.Or(b.Port, 143)
	}
	if _, err := netip.ParseAddr(l.Host); err != nil && strings.ContainsAny(l.Host, ":/@ \t\r\n") {
		// The value is not repeated, since it may be a URL with a password.
		return shown, fault.Invalidf("the host is not a name or an address").Hint("give one such as imap.example.org, and any port with --port")
	}
	if err := c.Home.Peek(func(home *tree.Home) (err error) {
		if l.Dialer, err = outbound.Load(home.Tx); err != nil {
			return err
		}
		return checkNewAccount(home, a.name)
	}); err != nil {
		return shown, err
	}
	if err := checkLogin(c, *l); err != nil {
		return shown, err
	}
	if err := checkNewAccount(c.Home, a.name); err != nil {
		return shown, err
	}
	a.created = c.Tx.Now()
	return a.view(), c.Tx.Exec(`INSERT INTO mail_accounts (id, user, name, created_at, host, port, security, username, password, ca)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, a.id, c.Home.Reach.User, a.name, a.created, l.Host, l.Port, l.Security, l.Username, l.Password, l.CA)
}

func checkLogin(c *api.Call, login remote.Login) error {
	if strings.ContainsFunc(login.Username+login.Password, unicode.IsControl) {
		return fault.Invalidf("the user name or password holds a line break or another control character").Hint("give each as one line")
	}
	return remote.Check(c.Context, login)
}

// checkNewAccount returns an error if the name is taken, or if the user has no room for
// another account.
func checkNewAccount(home *tree.Home, name string) error {
	all, err := accountsAfter(home, 0, maxAccounts)
	if slices.ContainsFunc(all, func(a account) bool { return a.name == name || a.id == name }) {
		return fault.New(fault.Conflict, "name_taken", "there is already a mail account named %q", name).Hint("choose another with --name")
	}
	if len(all) == maxAccounts {
		return fault.New(fault.Conflict, "limit_reached", "a user has at most %d mail accounts", maxAccounts).Hint("remove one first")
	}
	return err
}

func listAccounts(c *api.Call, in *struct{ api.Paging }) (api.Page[MailAccount], error) {
	return api.List(c, in.Paging, api.Keyset[account, int64, MailAccount]{
		Fetch: func(after int64, limit int) ([]account, error) { return accountsAfter(c.Home, after, limit) },
		Key:   func(a account) int64 { return a.key },
		Item:  account.view,
	})
}

// ByAccount is the input that names an account.
type ByAccount struct {
	Account string `path:"account" doc:"The account's ID or name" example:"work"`
}

func setPassword(c *api.Call, in *struct {
	ByAccount
	Body struct {
		Password string `json:"password" minLength:"1" maxLength:"1024" writeOnly:"true" doc:"Never shown again"`
	}
}) (shown MailAccount, err error) {
	var a account
	if err := c.Home.Peek(func(home *tree.Home) (err error) {
		a, err = findAccount(home, in.Account)
		return err
	}); err != nil {
		return shown, err
	}
	a.login.Password = in.Body.Password
	if err := checkLogin(c, a.login); err != nil {
		return shown, err
	}
	if a, err = findAccount(c.Home, a.id); err != nil {
		return shown, err
	}
	return a.view(), c.Tx.Exec("UPDATE mail_accounts SET password = ? WHERE key = ?", in.Body.Password, a.key)
}

func (h *handlers) removeAccount(x *api.Exchange, in *ByAccount) error {
	var a account
	if err := x.Transact(func(c *api.Call) (err error) {
		if a, err = findAccount(c.Home, in.Account); err != nil {
			return err
		}
		return c.Tx.Exec("DELETE FROM mail_accounts WHERE key = ?", a.key)
	}); err != nil {
		return err
	}
	h.pool.Forget(a.id)
	_ = os.RemoveAll(string(cacheOf(x.Store, a.id))) // Prune removes what is left
	x.Writer.WriteHeader(http.StatusNoContent)
	return nil
}
