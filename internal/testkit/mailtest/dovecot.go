package mailtest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/calternal/calternal/internal/testkit/proctest"
)

// ErrNoDovecot is what Dovecot returns where it cannot run.
var ErrNoDovecot = errors.New("this needs Dovecot 2.3 (Debian's dovecot-imapd)")

const dovecotConfig = `base_dir = {dir}/run
state_dir = {dir}/state
log_path = {dir}/log
protocols = imap
listen = {host}
ssl = required
ssl_cert = <{dir}/cert.pem
ssl_key = <{dir}/key.pem
auth_failure_delay = 0
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_location = maildir:{dir}/mail:LAYOUT=fs:INBOX={dir}/mail/INBOX
mail_fsync = never
namespace inbox {
  inbox = yes
  mailbox Archive {
    auto = create
    special_use = \Archive
  }
}
passdb {
  driver = static
  args = password={password}
}
userdb {
  driver = static
  args = uid={user} gid={group} home={dir}/mail
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  inet_listener imap {
    port = {starttls}
  }
  inet_listener imaps {
    port = {port}
  }
}
`

// Dovecot starts an instance that shares nothing with the machine's own. It
// begins with the mail given for each mailbox, which is far quicker than Deliver.
func Dovecot(mail map[string][]Message) (*Server, error) {
	program, err := proctest.Find("dovecot")
	if err != nil {
		program, err = proctest.Find("/usr/sbin/dovecot") // This is not on an ordinary user's PATH.
	}
	if err != nil {
		return nil, ErrNoDovecot
	}
	s, secure, plain, err := prepare()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "dovecot-")
	if err != nil {
		return nil, err
	}
	command := exec.Command(program, "-F", "-c", filepath.Join(dir, "dovecot.conf"))
	command.Stderr = os.Stderr // it writes there only why it cannot start
	if err = errors.Join(s.writeFiles(dir, mail), secure.Close(), plain.Close()); err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.Close = func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
		_ = os.RemoveAll(dir)
	}
	for deadline := time.Now().Add(15 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if err = s.With(func(*imapclient.Client) error { return nil }); err == nil {
			return s, nil
		}
	}
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	s.Close()
	return nil, fmt.Errorf("dovecot did not start: %w\n%.2000s", err, log)
}

// writeFiles writes Dovecot's configuration, certificate and mail into dir.
func (s *Server) writeFiles(dir string, mail map[string][]Message) error {
	owner, err := user.Current()
	if err == nil && owner.Uid == "0" {
		owner, err = user.Lookup("nobody") // Dovecot refuses to handle mail as root
	}
	if err != nil {
		return err
	}
	group, err := user.LookupGroupId(owner.Gid)
	if err != nil {
		return err
	}
	config := strings.NewReplacer("{dir}", dir, "{host}", Host, "{user}", owner.Username, "{group}", group.Name, "{password}", Password,
		"{port}", strconv.Itoa(s.Port), "{starttls}", strconv.Itoa(s.StartTLSPort)).Replace(dovecotConfig)
	root := filepath.Join(dir, "mail")
	err = errors.Join(os.Chmod(dir, 0o711), os.Mkdir(root, 0o700))
	for name, content := range map[string]string{"dovecot.conf": config, "cert.pem": s.CA, "key.pem": s.key} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	for mailbox, messages := range mail {
		err = errors.Join(err, writeMaildir(filepath.Join(root, mailbox), messages))
	}
	uid, _ := strconv.Atoi(owner.Uid)
	gid, _ := strconv.Atoi(owner.Gid)
	return errors.Join(err, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, uid, gid))
	}))
}

func writeMaildir(dir string, messages []Message) error {
	for _, name := range []string{"cur", "new", "tmp"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			return err
		}
	}
	for i, m := range messages {
		path := filepath.Join(dir, "cur", fmt.Sprintf("%d.M%d.mailtest,S=%d,W=%[3]d:2,", m.Received.Unix(), i, len(m.Raw)))
		if err := errors.Join(os.WriteFile(path, []byte(m.Raw), 0o600), os.Chtimes(path, m.Received, m.Received)); err != nil {
			return err
		}
	}
	return nil
}
