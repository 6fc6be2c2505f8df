package httpx

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"strings"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/format/textfile"
)

// maxPEM is several times the size of a system's whole bundle of authorities.
const maxPEM = 4 << 20

func tlsConfig(o Options) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CAFile != "" {
		authorities, err := readPEM("CA file", o.CAFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, failure.New(failure.Usage, "the CA file %s holds no certificate", o.CAFile).
				WithHint("give a PEM file, with a BEGIN CERTIFICATE line")
		}
	}
	if o.CertFile != "" || o.KeyFile != "" {
		certificate, err := clientCertificate(o.CertFile, cmp.Or(o.KeyFile, o.CertFile))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func clientCertificate(certFile, keyFile string) (tls.Certificate, error) {
	if certFile == "" {
		return tls.Certificate{}, failure.New(failure.Usage, "a client key needs its certificate").
			WithHint("add --client-cert FILE")
	}
	certificate, err := readPEM("client certificate", certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readPEM("client key", keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return pair, failure.New(failure.Usage, "cannot use the client certificate %s: %w", certFile, err).
			WithHint("give --client-cert and --client-key a matching pair of unencrypted PEM files")
	}
	return pair, nil
}

func readPEM(what, path string) ([]byte, error) {
	text, err := textfile.ReadFile(path, maxPEM)
	if err != nil {
		return nil, failure.New(failure.Usage, "cannot read the %s %s: %w", what, path, err).
			WithHint("give a PEM file")
	}
	return text, nil
}

// tlsHint names the next step when err is a refused TLS handshake, which a retry
// cannot fix, and before which no request was sent. For any other error it is
// empty.
func tlsHint(err error) string {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "if the server uses a private authority, pass its certificate with --ca-file"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "check the server's address, its certificate and this machine's clock"
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return "the server does not speak TLS on this port; check the address"
	}
	// Under TLS 1.3 the verdict on a client certificate arrives after the
	// handshake seems done, as an alert whose type crypto/tls does not export.
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" && strings.Contains(alert.Err.Error(), "certificate") {
		return "the server wants a client certificate that it trusts; pass --client-cert and --client-key"
	}
	return ""
}
