package config

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-viper/mapstructure/v2"
	"github.com/gofrs/flock"
	"github.com/spf13/viper"

	"github.com/calternal/calternal/internal/disk/atomicfile"
	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
	"github.com/calternal/calternal/internal/httpx"
)

const (
	firstVersion    = 1
	newestVersion   = 2
	registriesDir   = "registries"
	configFile      = "config.json"
	credentialsFile = "credentials.json"
	lockFile        = ".lock"
	maxFileSize     = 1 << 20
	lockWait        = 10 * time.Second
)

// Store is one configuration folder and the keyring beside it.
type Store struct {
	// Keyring holds the secrets that are not in a file.
	Keyring Keyring

	// dir is empty for a user with no home folder, who has no configuration.
	dir string
}

// Open finds the configuration folder. It touches no file.
func Open(getenv func(string) string) *Store {
	dir := getenv("CALTERNAL_CONFIG_DIR")
	if dir == "" {
		if base, err := os.UserConfigDir(); err == nil {
			dir = filepath.Join(base, "calternal")
		}
	}
	return &Store{dir: dir, Keyring: Keyring{Provider: systemKeyring{}, Deadline: keyringDeadline}}
}

// Load reads the configuration. A missing or empty file holds no profiles.
func (s *Store) Load() (*Config, error) {
	config := &Config{Version: firstVersion, Profiles: []Profile{}}
	if err := s.read(configFile, config); err != nil {
		return nil, err
	}
	if err := config.check(); err != nil {
		return nil, s.unreadable(configFile, err)
	}
	for i, profile := range config.Profiles {
		if profile.Server == "" {
			continue
		}
		server, err := httpx.ParseServer(profile.Server)
		if err != nil {
			return nil, s.unreadable(configFile, fmt.Errorf("profile %q: %w", profile.Name, err))
		}
		config.Profiles[i].Server = server.String()
	}
	return config, nil
}

// Update applies change to the latest configuration and saves the result. When
// change fails, nothing is saved. It must not use the store.
func (s *Store) Update(ctx context.Context, change func(*Config) error) error {
	return s.locked(ctx, func() error {
		config, err := s.Load()
		if err != nil {
			return err
		}
		if err := change(config); err != nil {
			return err
		}
		if err := config.check(); err != nil {
			return err
		}
		config.Version = config.neededVersion()
		return s.write(configFile, config)
	})
}

// NewRegistryPath returns an unused path in the folder for a profile's registry.
func (s *Store) NewRegistryPath(profile string) (string, error) {
	if err := s.checkFolder(); err != nil {
		return "", err
	}
	// Two names may differ only in case, and Windows allows no colon.
	name := strings.ReplaceAll(profile, ":", "-") + "-" + strings.ToLower(rand.Text()[:6]) + ".json"
	return filepath.Abs(filepath.Join(s.dir, registriesDir, name))
}

// RemoveRegistry deletes a registry that is kept in the folder, unless a profile uses it.
func (s *Store) RemoveRegistry(path string) error {
	dir, err := filepath.Abs(filepath.Join(s.dir, registriesDir))
	if err != nil || filepath.Dir(path) != dir {
		return err
	}
	all, err := s.Load()
	if err != nil || slices.ContainsFunc(all.Profiles, func(p Profile) bool { return p.Registry == path }) {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// locked runs work while no other process writes to the folder. The operating
// system drops the lock of a process that dies.
func (s *Store) locked(ctx context.Context, work func() error) error {
	return s.holding(ctx, lockFile, lockWait, work)
}

func (s *Store) checkFolder() error {
	if s.dir == "" {
		return failure.New(failure.Failed, "there is no home folder to keep the configuration in").
			WithHint("set CALTERNAL_CONFIG_DIR")
	}
	return nil
}

// holding runs work with one of the folder's lock files held.
func (s *Store) holding(ctx context.Context, name string, wait time.Duration, work func() error) error {
	if err := s.checkFolder(); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return s.unwritable(err)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	lock := flock.New(filepath.Join(s.dir, name))
	switch _, err := lock.TryLockContext(ctx, 10*time.Millisecond); {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, context.DeadlineExceeded):
		return failure.New(failure.Unavailable, "another process is changing the configuration in %s", s.dir).
			WithHint("try again when it has finished")
	case err != nil:
		return s.unwritable(err)
	}
	defer func() { _ = lock.Close() }()
	return work()
}

// read decodes one of the folder's files, and leaves into unchanged if the file
// does not exist.
func (s *Store) read(name string, into any) error {
	if s.dir == "" {
		return nil
	}
	data, err := textfile.ReadFile(filepath.Join(s.dir, name), maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = decode(data, newestVersionOf(name), into)
	}
	if err != nil {
		return s.unreadable(name, err)
	}
	return nil
}

var errNewer = errors.New("it was written by a newer calternal")

// newestVersionOf is the newest version of a file that this build reads.
func newestVersionOf(name string) int {
	if name == configFile {
		return newestVersion
	}
	return firstVersion
}

func decode(data []byte, newest int, into any) error {
	// viper would take the last of two equal keys, and names no line.
	_, err := jsontext.NewDecoder(bytes.NewReader(data)).ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.ByteOffset], []byte("\n")), syntax.Err)
	}
	reader := viper.New()
	reader.SetConfigType("json")
	if reader.ReadConfig(bytes.NewReader(data)) != nil {
		return errors.New("it is not a JSON object")
	}
	// The version comes first: a newer file is expected to have unknown keys.
	switch found, _ := reader.Get("version").(float64); {
	case found > float64(newest):
		return fmt.Errorf("%w (version %v; this one reads version %d)", errNewer, found, newest)
	case found != firstVersion && found != float64(newest):
		return fmt.Errorf(`it needs "version": %d`, firstVersion)
	}
	var keys mapstructure.Metadata
	err = reader.Unmarshal(into, func(c *mapstructure.DecoderConfig) {
		// viper's defaults would split a path on commas and take 1 for true.
		c.TagName, c.Metadata, c.DecodeHook, c.WeaklyTypedInput = "json", &keys, nil, false
	})
	if field, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		return field
	}
	if err == nil && len(keys.Unused) > 0 {
		slices.Sort(keys.Unused)
		return fmt.Errorf("unknown key %s", strings.Join(keys.Unused, ", "))
	}
	return err
}

// write replaces a file atomically and keeps it private. It does not use viper,
// which writes in place and makes the file world-readable.
func (s *Store) write(name string, document any) error {
	data, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	if len(data) >= maxFileSize {
		return failure.New(failure.Failed, "%s would grow past its limit of 1 MiB", name).
			WithHint("remove the profiles that you no longer use")
	}
	if err := atomicfile.Write(filepath.Join(s.dir, name), append(data, '\n'), 0o600); err != nil {
		return s.unwritable(err)
	}
	return nil
}

func (s *Store) unreadable(name string, err error) error {
	hint := "correct the file, or move it away to start afresh"
	if errors.Is(err, errNewer) {
		hint = "upgrade calternal, or set CALTERNAL_CONFIG_DIR to another folder"
	}
	return failure.New(failure.Failed, "cannot read %s: %w", filepath.Join(s.dir, name), err).WithHint("%s", hint)
}

func (s *Store) unwritable(err error) error {
	return failure.New(failure.Failed, "cannot save the configuration: %w", err).
		WithHint("check that %s has room and that you can write to it, or set CALTERNAL_CONFIG_DIR to another folder", s.dir)
}
