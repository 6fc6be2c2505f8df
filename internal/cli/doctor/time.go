package doctor

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"time"
)

const (
	// Soon is how far ahead an expiry gets a warning.
	Soon = 14 * 24 * time.Hour
	// A reminder or "in 5 minutes" is visibly off past the first of these, and
	// signed requests are commonly refused past the second.
	noticeableSkew = 30 * time.Second
	harmfulSkew    = 5 * time.Minute
)

// Clock compares a time that the server read between sent and received with the
// local clock. A slow exchange is never mistaken for a wrong clock.
func Clock(server, sent, received time.Time) Finding {
	skew, direction := sent.Sub(server), "ahead of"
	if server.After(received) {
		skew, direction = server.Sub(received), "behind"
	}
	if skew <= noticeableSkew {
		return Found(OK, "within %s of the server's", noticeableSkew)
	}
	status := Warning
	if skew > harmfulSkew {
		status = Failed
	}
	return Found(status, "this machine's clock is %s %s the server's", skew.Round(time.Second), direction).
		WithFix("turn on network time on whichever is wrong; with systemd, 'timedatectl set-ntp true'")
}

// Connection checks a handshake that succeeded. A chain lasts only as long as its
// first certificate to expire, and the server is trusted while any chain lasts.
func Connection(state tls.ConnectionState, now time.Time) Finding {
	byExpiry := func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }
	var weakest []*x509.Certificate
	for _, chain := range state.VerifiedChains {
		weakest = append(weakest, slices.MinFunc(chain, byExpiry))
	}
	first := slices.MaxFunc(weakest, byExpiry)
	if first.NotAfter.Sub(now) < Soon {
		return Found(Warning, "the certificate %q expires soon, at %s", first.Subject, stamp(first.NotAfter)).
			WithFix("renew it on the server")
	}
	return Found(OK, "%s; the certificate is trusted, names this host and lasts until %s",
		tls.VersionName(state.Version), first.NotAfter.UTC().Format(time.DateOnly))
}

// Certificate explains an error that is the refusal of a server's certificate,
// and reports whether it is one.
func Certificate(err error, now time.Time) (Finding, bool) {
	refused, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return Finding{}, false
	}
	if name, ok := errors.AsType[x509.HostnameError](err); ok {
		return Found(Failed, "the certificate is for another name: %v", name).
			WithFix("use a name that the certificate holds, or give the server a certificate for %s", name.Host), true
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return Found(Failed, "the certificate is valid from %s to %s, and this machine says it is %s",
			stamp(invalid.Cert.NotBefore), stamp(invalid.Cert.NotAfter), stamp(now)).
			WithFix("renew the certificate on the server, or correct this machine's clock"), true
	}
	return Found(Failed, "the certificate is not trusted: %v", refused.Err).
		WithFix("pass a private authority's certificate with --ca-file, or have the server send its whole chain"), true
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
