package invoke

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/calternal/calternal/internal/failure"
	"github.com/calternal/calternal/internal/httpx"
	"github.com/calternal/calternal/internal/registry"
)

// MaxContent is the most raw bytes in an envelope. As base64 they leave 64 KiB
// of a result for the headers.
const MaxContent = 720 << 10

// Content is the body of a reply that is not JSON.
type Content struct {
	Bytes []byte
	// Complete is set when the reply was read to its end.
	Complete bool
	// Cut is set when reading stopped at the limit of one result. A poll whose
	// window ended is neither complete nor cut.
	Cut bool
	// Part is set when the caller asked for a part and got one: a range, a
	// window or a poll.
	Part bool
	// RangeIgnored is set when the server sent the whole in place of a range.
	RangeIgnored bool
}

// envelope stands in for a reply that is not JSON. It has at most one content:
// Text, Events, or the member base64 that withBase64 adds.
type envelope struct {
	OK       bool              `json:"ok,omitzero"`
	Text     *string           `json:"text,omitzero"`
	Events   *string           `json:"events,omitzero"`
	Headers  map[string]string `json:"headers,omitzero"`
	Complete *bool             `json:"complete,omitzero"`
	Status   int               `json:"status,omitzero"`
}

// SafeHeaders returns the headers that describe a resource or a transfer. None can
// carry a session.
func SafeHeaders(header http.Header) map[string]string {
	safe := map[string]string{}
	for _, name := range [...]string{
		"content-type", "content-length", "content-disposition", "content-range", "accept-ranges",
		"etag", "last-modified", "location", "retry-after", "repr-digest",
		"tus-resumable", "tus-version", "tus-extension", "tus-max-size", "tus-checksum-algorithm",
		"upload-offset", "upload-length", "upload-metadata", "upload-expires", "upload-crc32c",
	} {
		if values := header.Values(name); len(values) > 0 {
			safe[name] = strings.Join(values, ", ")
		}
	}
	return safe
}

// reportedStatus returns 202 and 304, which a caller must not mistake for the
// resource, and zero for any other status.
func reportedStatus(status int) int {
	if status == http.StatusAccepted || status == http.StatusNotModified {
		return status
	}
	return 0
}

// emptyResult returns the result of a reply that has no body.
func emptyResult(method string, status int, header http.Header) (result Result, err error) {
	headers := SafeHeaders(header)
	if method != http.MethodHead {
		delete(headers, "content-length")
		delete(headers, "content-type")
	}
	if len(headers) == 0 {
		headers = nil
	}
	result = Result{Status: status, Headers: headers, Empty: true}
	result.JSON, err = registry.Marshal(envelope{OK: true, Headers: headers, Status: reportedStatus(status)})
	return result, err
}

// readEnvelope reads a text or binary reply, up to the size limit of a result.
func readEnvelope(action *registry.Action, in registry.Input, ranged bool, response *http.Response) (Result, error) {
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxContent+1))
	if err != nil {
		return Result{}, err
	}
	status := response.StatusCode
	if len(data) == 0 && status != http.StatusOK && status != http.StatusPartialContent {
		return emptyResult(action.Method, status, response.Header)
	}
	headers := SafeHeaders(response.Header)
	kept := data[:min(len(data), MaxContent, contentLimit(headers)/4*3)]
	if action.ResponseEncoding == registry.EncodingText {
		if kept = truncateText(data, contentLimit(headers)); !utf8.Valid(kept) {
			return Result{}, Unusable(action, failure.New(failure.Failed, "the reply is not UTF-8 text").
				WithHint("if you asked for a range, start and end it between characters; 'calternal get' downloads any file"))
		}
	}
	content := &Content{
		Bytes: kept, Complete: len(kept) == len(data), Cut: len(kept) < len(data),
		Part:         status == http.StatusPartialContent || asksForWindow(in),
		RangeIgnored: ranged && status == http.StatusOK,
	}
	if content.Cut {
		narrowRange(headers, len(kept))
	}
	return newEnvelope(action.ResponseEncoding, status, headers, content)
}

func newEnvelope(encoding registry.Encoding, status int, headers map[string]string, content *Content) (Result, error) {
	document := envelope{Headers: headers, Complete: &content.Complete, Status: reportedStatus(status)}
	binary := false
	switch encoding {
	case registry.EncodingText:
		document.Text = new(string(content.Bytes))
	case registry.EncodingEvents:
		document.Events = new(string(content.Bytes))
	default:
		binary = true
	}
	text, err := registry.Marshal(document)
	if binary && err == nil {
		text = withBase64(text, content.Bytes)
	}
	return Result{JSON: text, Status: status, Headers: headers, Content: content}, err
}

// withBase64 puts data before an object's other members. Base64 needs no escapes,
// and an encoder's search for them would cost more than the encoding.
func withBase64(object, data []byte) []byte {
	const before, after = `{"base64":"`, `",`
	out := make([]byte, 0, len(before+after)+base64.StdEncoding.EncodedLen(len(data))+len(object))
	out = base64.StdEncoding.AppendEncode(append(out, before...), data)
	return append(append(out, after...), object[len("{"):]...)
}

// contentLimit returns how many bytes of a result remain for its JSON-escaped content.
func contentLimit(headers map[string]string) int {
	const rest = 128                     // the other members, and what narrowRange may add
	text, _ := registry.Marshal(headers) // Strings always encode.
	return max(httpx.MaxResult-len(text)-rest, 0)
}

// escapedSize is the length of text inside a JSON string, where one byte can take six.
func escapedSize(text []byte) int {
	quoted, _ := registry.Marshal(string(text)) // Strings always encode.
	return len(quoted) - len(`""`)
}

// truncateText returns the longest prefix of text that fits both limits and ends
// between characters.
func truncateText(text []byte, limit int) []byte {
	upTo := func(end int) []byte {
		for back := 1; back < utf8.UTFMax && 0 < end && end < len(text) && !utf8.RuneStart(text[end]); back++ {
			end--
		}
		return text[:end]
	}
	longest := min(len(text), MaxContent)
	if escapedSize(upTo(longest)) > limit {
		longest = sort.Search(longest, func(end int) bool { return escapedSize(upTo(end+1)) > limit })
	}
	return upTo(longest)
}

// narrowRange makes the headers of a truncated range describe the bytes that were
// kept, so that a caller who continues from them skips nothing.
func narrowRange(headers map[string]string, kept int) {
	var first, last int64
	var size string
	if _, err := fmt.Sscanf(headers["content-range"], "bytes %d-%d/%s", &first, &last, &size); err == nil {
		headers["content-range"] = fmt.Sprintf("bytes %d-%d/%s", first, first+int64(kept)-1, size)
		headers["content-length"] = strconv.Itoa(kept)
	}
}

// asksForWindow reports whether the input asks for one chunk of an archive.
func asksForWindow(in registry.Input) bool {
	return gjson.GetBytes(in.Body, "chunk_size").Type == gjson.Number || gjson.GetBytes(in.Body, "offset").Type == gjson.Number
}

// Unusable wraps an error that occurred after the server succeeded. For a write, the
// message says that the change was applied.
func Unusable(action *registry.Action, err error) error {
	if !action.Mutates {
		return err
	}
	// A usage code would promise that nothing was sent.
	return failure.New(failure.Failed, "the change was applied, but its result cannot be shown: %w", err).
		WithHint("do not send it again")
}
