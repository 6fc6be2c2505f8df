package registry

import (
	"encoding/base64"
	"net/mail"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// checkFormat checks the formats that it knows, and leaves the others to the server.
func checkFormat(format string, value gjson.Result, at location) error {
	var valid bool
	var wanted string
	switch text := value.Str; {
	case value.Type == gjson.Number && (format == "int32" || format == "int64"):
		number := exactValue(value)
		valid = number != nil && number.IsInt() && number.Num().IsInt64()
		if valid && format == "int32" {
			valid = number.Num().Int64() == int64(int32(number.Num().Int64()))
		}
		wanted = "a whole number that fits in " + format[len("int"):] + " bits"
	case value.Type != gjson.String:
		return nil
	case format == "date":
		_, err := time.Parse(time.DateOnly, text)
		valid, wanted = err == nil, "a real date written like 2026-10-31"
	case format == "date-time":
		valid, wanted = isDateTime(text), "a real date and time written like 2026-10-31T09:30:00Z or 2026-10-31T09:30:00+01:00"
	case format == "time":
		valid, wanted = isDateTime("2000-01-01T"+text), "a time written like 09:30:00Z or 09:30:00+01:00"
	case format == "email":
		address, err := mail.ParseAddress(text)
		valid, wanted = err == nil && address.Address == text, "an address written like owner@example.com"
	case format == "uri":
		address, err := url.Parse(text)
		valid, wanted = err == nil && address.IsAbs(), "a whole address written like https://example.com/page"
	case format == "uuid":
		valid, wanted = strings.Map(hexToZero, text) == "00000000-0000-0000-0000-000000000000", "a UUID"
	case format == "byte":
		_, err := base64.StdEncoding.DecodeString(text)
		valid, wanted = err == nil, "base64"
	default:
		return nil
	}
	switch {
	case valid:
		return nil
	case at.secret || value.Type != gjson.String:
		return invalid("%s must be %s", at, wanted)
	}
	return invalid("%s must be %s, not %s", at, wanted, quote(value.Str))
}

// isDateTime reports whether text is RFC 3339. time.Parse alone also accepts a
// one-digit hour and a decimal comma.
func isDateTime(text string) bool {
	_, err := time.Parse(time.RFC3339, text)
	return err == nil && text[len("2006-01-02T15")] == ':' && !strings.Contains(text, ",")
}

func hexToZero(r rune) rune {
	if strings.ContainsRune("0123456789abcdefABCDEF", r) {
		return '0'
	}
	return r
}
