package ics

import (
	"bytes"
	"io"
	"time"

	"github.com/calternal/calternal/internal/format/taskwarrior"
	"github.com/calternal/calternal/internal/format/textfile"
	"github.com/calternal/calternal/internal/server/fault"
)

// MaxTaskwarrior is the size of the largest export of Taskwarrior's that is read.
const MaxTaskwarrior = 32 << 20

// ReadTaskwarrior reads what "task export" prints, for a Home in zone.
func ReadTaskwarrior(r io.Reader, zone *time.Location, scratch Scratch) (*File, error) {
	export, err := textfile.Read(r, MaxTaskwarrior)
	var notes Report
	text := []byte("BEGIN:VCALENDAR\n")
	if err == nil {
		err = taskwarrior.Convert(string(export), zone, func(t taskwarrior.Task) error {
			for _, note := range t.Notes {
				notes.note(item{Component: t.Component}, "%s", note)
			}
			text = append(text, t.String()...)
			return nil
		})
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "malformed_tasks", "%v", err).Hint("give an .ics file, or what 'task export' prints")
	}
	f, err := Read(bytes.NewReader(append(text, "END:VCALENDAR\n"...)), scratch)
	if err != nil {
		return nil, err
	}
	// These are lines of no file that the user has.
	for i := range f.parts {
		f.parts[i].line = 0
	}
	f.report.Notes, f.report.MoreNotes = notes.Notes, notes.MoreNotes
	return f, nil
}
