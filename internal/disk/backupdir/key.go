package backupdir

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"strings"

	"filippo.io/age"

	"github.com/calternal/calternal/internal/failure"
)

const keyFile = "key.age"

// Secret unlocks an encrypted folder.
type Secret struct {
	identities []age.Identity
	recipients []age.Recipient
}

// Identities reads an age identity file. Any one of its keys unlocks a folder that was
// created with it.
func Identities(text []byte) (*Secret, error) {
	identities, err := age.ParseIdentities(bytes.NewReader(text))
	if err != nil {
		// age's error may quote the file.
		return nil, errors.New("is not an age identity file, as age-keygen writes one")
	}
	s := &Secret{identities: identities}
	for _, identity := range identities {
		switch identity := identity.(type) {
		case *age.X25519Identity:
			s.recipients = append(s.recipients, identity.Recipient())
		case *age.HybridIdentity:
			s.recipients = append(s.recipients, identity.Recipient())
		}
	}
	return s, nil
}

// Passphrase reads a passphrase from the one line of text.
func Passphrase(text []byte) (*Secret, error) {
	phrase := strings.TrimRight(string(text), "\r\n")
	if phrase == "" || strings.ContainsAny(phrase, "\r\n") {
		return nil, errors.New("must hold the passphrase on one line")
	}
	identity, err := age.NewScryptIdentity(phrase)
	if err != nil {
		return nil, err
	}
	recipient, err := age.NewScryptRecipient(phrase)
	return &Secret{[]age.Identity{identity}, []age.Recipient{recipient}}, err
}

// folderKey is a folder's own key, which its secret unlocks. A passphrase is too slow to
// use for each file.
type folderKey struct {
	identity *age.X25519Identity
	names    cipher.Block
}

func (f *Folder) unlockKey(secret *Secret) error {
	err := f.readEither(keyFile, func(locked []byte) error {
		text, err := decrypt(nil, locked, secret.identities...)
		if err == nil {
			f.key, err = parseKey(strings.TrimSpace(string(text)))
		}
		return err
	})
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return failure.New(failure.Forbidden, "that identity or passphrase does not unlock %s", f.dir).WithHint("give the one that it was created with")
	}
	if errors.Is(err, fs.ErrNotExist) && f.lock != nil {
		if shards, err := f.names(chunksDir); err == nil && len(shards) == 0 {
			return f.newKey(secret)
		}
	}
	if err != nil {
		return failure.New(failure.Failed, "cannot read the key of %s: %w", f.dir, err).WithHint("put %s back from another copy of the folder", keyFile)
	}
	return nil
}

func (f *Folder) newKey(secret *Secret) error {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	locked, err := encrypt([]byte(identity.String()+"\n"), secret.recipients...)
	if err != nil {
		return err
	}
	if f.key, err = parseKey(identity.String()); err != nil {
		return err
	}
	return f.writeTwice(keyFile, locked)
}

func parseKey(text string) (*folderKey, error) {
	identity, err := age.ParseX25519Identity(text)
	if err != nil {
		return nil, err
	}
	nameKey, err := hkdf.Key(sha256.New, []byte(text), nil, "calternal backup names", 32)
	if err != nil {
		return nil, err
	}
	names, err := aes.NewCipher(nameKey)
	return &folderKey{identity, names}, err
}

// nameOf is the file name of an ID. An encrypted folder enciphers each half, so that nobody
// can look for a known file's hash. Unlike a MAC, that lets a listing tell what it holds.
func (f *Folder) nameOf(id ID) string {
	if f.key != nil {
		f.key.names.Encrypt(id[:], id[:])
		f.key.names.Encrypt(id[aes.BlockSize:], id[aes.BlockSize:])
	}
	return id.String()
}

// idOf reverses nameOf. Other names, such as a copying program's own, are not ok.
func (f *Folder) idOf(name string) (id ID, ok bool) {
	if id.UnmarshalText([]byte(name)) != nil || id.String() != name {
		return id, false
	}
	if f.key != nil {
		f.key.names.Decrypt(id[:], id[:])
		f.key.names.Decrypt(id[aes.BlockSize:], id[aes.BlockSize:])
	}
	return id, true
}

func encrypt(data []byte, recipients ...age.Recipient) ([]byte, error) {
	locked := bytes.NewBuffer(make([]byte, 0, len(data)+4096))
	w, err := age.Encrypt(locked, recipients...)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	return locked.Bytes(), err
}

func decrypt(buffer, locked []byte, identities ...age.Identity) ([]byte, error) {
	r, err := age.Decrypt(bytes.NewReader(locked), identities...)
	if err != nil {
		return nil, err
	}
	return readInto(buffer, r)
}

// readInto is io.ReadAll with a buffer to reuse.
func readInto(buffer []byte, r io.Reader) ([]byte, error) {
	all := bytes.NewBuffer(buffer[:0])
	_, err := all.ReadFrom(r)
	return all.Bytes(), err
}
