package target

import (
	"errors"
	"time"

	"github.com/spf13/pflag"
)

// Flags are the connection flags. A zero field was not given.
type Flags struct {
	Server, Local, Profile string
	Registry               string

	CAFile, ClientCert, ClientKey string
	Headers                       []string
	AllowHTTP                     bool
	Timeout                       time.Duration
}

// Bind declares the flags on set.
func (f *Flags) Bind(set *pflag.FlagSet) {
	set.Var((*nonEmpty)(&f.Server), "server", "use the server at `URL`")
	set.Var((*nonEmpty)(&f.Local), "local", "open the data folder `DIR` in this process, as its owner")
	set.Var((*nonEmpty)(&f.Profile), "profile", "use the saved server or folder `NAME`")
	set.Var((*nonEmpty)(&f.Registry), "registry", "read actions from `FILE`, not the embedded registry")
	set.Var((*nonEmpty)(&f.CAFile), "ca-file", "trust the certificate authorities in the PEM `FILE`")
	set.Var((*nonEmpty)(&f.ClientCert), "client-cert", "present the client certificate in the PEM `FILE`")
	set.Var((*nonEmpty)(&f.ClientKey), "client-key", "the client certificate's key, a PEM `FILE`")
	set.StringArrayVar(&f.Headers, "header", nil, "send an extra `HEADER`: 'Name: value', or @FILE (repeatable)")
	set.BoolVar(&f.AllowHTTP, "allow-http", false, "let a token go over plain HTTP beyond loopback")
	set.Var((*positive)(&f.Timeout), "timeout", "give up when the server is silent for `DURATION` (default 30s)")
}

// nonEmpty refuses "", so that --local "$UNSET" cannot fall through to the
// current profile and change another Home.
type nonEmpty string

func (v *nonEmpty) String() string { return string(*v) }
func (*nonEmpty) Type() string     { return "string" }

func (v *nonEmpty) Set(text string) error {
	if text == "" {
		return errors.New("it cannot be empty")
	}
	*v = nonEmpty(text)
	return nil
}

// positive is a flag's duration. It must be above zero, because zero means the
// default.
type positive time.Duration

func (*positive) Type() string { return "duration" }

func (v *positive) String() string {
	if *v == 0 {
		return ""
	}
	return time.Duration(*v).String()
}

func (v *positive) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return errors.New("give a time above zero with its unit, such as 90s or 5m")
	}
	*v = positive(duration)
	return nil
}
