package mailtest

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Day is when the samples arrive.
func Day() time.Time { return time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC) }

// Compose joins the lines of a message that follow its From and To.
func Compose(lines ...string) Message {
	head := []string{"From: Sender <sender@example.org>", "To: owner@example.org", "MIME-Version: 1.0"}
	return Message{Raw: strings.Join(append(head, lines...), "\r\n") + "\r\n", Received: Day()}
}

// Numbered returns short messages with the subjects "Message 0" and so on, a minute apart.
func Numbered(count int) []Message {
	messages := make([]Message, count)
	for i := range messages {
		messages[i] = Compose(fmt.Sprintf("Subject: Message %d", i), "", "Nothing much has happened.")
		messages[i].Received = Day().Add(time.Duration(i) * time.Minute)
	}
	return messages
}

// File is an attachment.
type File struct{ Name, Content string }

// WithFiles returns a message with the subject "Files", whose attachments are parts 2 and up.
func WithFiles(files ...File) Message {
	lines := []string{"Subject: Files", "Content-Type: multipart/mixed; boundary=b", "", "--b", "Content-Type: text/plain", "", "See attached."}
	for _, file := range files {
		lines = append(lines, "--b", "Content-Type: application/octet-stream", "Content-Transfer-Encoding: base64",
			`Content-Disposition: attachment; filename="=?utf-8?B?`+base64.StdEncoding.EncodeToString([]byte(file.Name))+`?="`, "")
		for line := range slices.Chunk([]byte(file.Content), 57) {
			lines = append(lines, base64.StdEncoding.EncodeToString(line))
		}
	}
	return Compose(append(lines, "--b--")...)
}
