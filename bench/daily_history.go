package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	rareWord   = "zeppelin" // in the same five Notes of every Home
	commonWord = "meeting"  // in about two Notes of three
	landmark   = "Landmark" // an event tomorrow
	// seriesEvery is how many events there are for each one that recurs.
	seriesEvery = 10
)

// A history is years of steady use up to now. Each kind of item is numbered from
// the newest, and an item depends on its number alone, so a shorter history is
// the recent part of a longer one.
type history struct {
	now time.Time
	// notes is how many ten years bring. There are half as many Tasks, half as
	// many photos and a tenth as many events.
	notes, years int
	// endless is a history of events alone, in which every series is weekly and goes on.
	endless bool
	// repeating is how many open, repeating Tasks there are besides.
	repeating int
}

// count returns the number of items of a kind, given the number of Notes for each one.
func (h history) count(every int) int { return max(h.notes*h.years/10/every, 1) }

func (h history) events() int { return h.count(10) }

// date returns the date of the nth such item. They are spread evenly over the years.
func (h history) date(n, every int) time.Time {
	const decade = 3652 * 24 * time.Hour
	return h.now.Add(-decade / time.Duration(max(h.notes/every, 1)) * time.Duration(n))
}

// A wordSource draws from 50,000 words with a Zipf distribution, as natural language does.
type wordSource struct {
	*rand.Rand
	ranks *rand.Zipf
}

func newWordSource(kind, n int) wordSource {
	random := rand.New(rand.NewPCG(uint64(kind), uint64(n)))
	return wordSource{random, rand.NewZipf(random, 1.05, 2, 50_000)}
}

func (p wordSource) words(count int) string {
	frequent := [...]string{"the", "and", "to", "of", "for", "with", "plan", "call", "review", "week", commonWord, "project",
		"budget", "garden", "draft", "invoice", "café", "travel", "recipe", "school", "Zürich", "repair", "会議", "ideas"}
	const consonants, vowels = "bcdfghklmnprstvw", "aeiou"
	var text []byte
	for range count {
		rank := int(p.ranks.Uint64())
		if text = append(text, ' '); rank < len(frequent) {
			text = append(text, frequent[rank]...)
			continue
		}
		for rank += 80; rank > 0; rank /= 80 {
			text = append(text, consonants[rank%16], vowels[rank/16%5])
		}
	}
	return string(text[1:])
}

func (p wordSource) tag() string {
	return fmt.Sprintf("%s/topic%d", [...]string{"work", "home", "reading"}[p.IntN(3)], p.IntN(40))
}

func (h history) note(n int) (path string, content []byte) {
	p := newWordSource(1, n)
	text := fmt.Appendf(nil, "---\ntags: [%s]\n---\n# %s\n", p.tag(), p.words(4))
	for range 1 + p.IntN(5) {
		text = fmt.Appendf(text, "\n%s.\n", p.words(15+p.IntN(50)))
	}
	if n < 5 {
		text = fmt.Appendf(text, "\nSaw a %s.\n", rareWord)
	}
	return fmt.Sprintf("Notes/%s/%s %d.md", h.date(n, 1).Format("2006/01"), p.words(3), n), text
}

// task is due around its date. Nine in ten of those in the past are done.
func (h history) task(n int) (body string, done bool) {
	p := newWordSource(2, n)
	due := h.date(n, 2).AddDate(0, 0, 14)
	return fmt.Sprintf(`{"title":%q,"notes":%q,"due":%q,"priority":%d,"tags":[%q]}`,
		p.words(3+p.IntN(4)), p.words(1+p.IntN(20)), due.Format(time.DateOnly), p.IntN(4), p.tag()), due.Before(h.now) && n%10 != 0
}

// repeatingTask comes back every year. Such Tasks are due evenly over the coming one.
func (h history) repeatingTask(n int) string {
	p := newWordSource(4, n)
	title := p.words(3 + p.IntN(4))
	if n == 0 {
		title += " " + rareWord
	}
	return fmt.Sprintf(`{"title":%q,"due":%q,"rrule":"FREQ=YEARLY","tags":[%q],"reminders":["1d"]}`,
		title, h.now.AddDate(0, 0, n%365).Format(time.DateOnly), p.tag())
}

// event is a VEVENT. Of ten series one is yearly and one monthly, both for ever,
// and the others are weekly or daily and end within half a year.
func (h history) event(n int) string {
	p := newWordSource(3, n)
	title, day := p.words(2+p.IntN(3)), h.date(n, 10).AddDate(0, 0, 30)
	if n == 0 {
		title, day = landmark, h.now.AddDate(0, 0, 1)
	}
	rule := ""
	if n%seriesEvery == seriesEvery-1 {
		switch series := n / seriesEvery % 10; {
		case h.endless:
			rule = "WEEKLY"
		case series == 0:
			rule = "YEARLY"
		case series == 1:
			rule = "MONTHLY"
		case series == 2:
			rule = "DAILY;COUNT=14"
		case series < 6:
			rule = "WEEKLY;BYDAY=MO,TH;UNTIL=" + day.AddDate(0, 3, 0).Format("20060102T150405Z")
		default:
			rule = "WEEKLY;COUNT=26"
		}
		rule = "RRULE:FREQ=" + rule + "\r\n"
	}
	at := fmt.Sprintf(";TZID=Europe/Berlin:%sT%02d", day.Format("20060102"), 8+p.IntN(11))
	return fmt.Sprintf("BEGIN:VEVENT\r\nUID:event-%d\r\nDTSTAMP:20260101T000000Z\r\nDTSTART%s0000\r\nDTEND%s4500\r\nSUMMARY:%s\r\nLOCATION:%s\r\n%sEND:VEVENT\r\n",
		n, at, at, title, p.words(2), rule)
}

func (h history) calendar(from, to int) []byte {
	var text strings.Builder
	for n := from; n < to; n++ {
		text.WriteString(h.event(n))
	}
	return []byte("BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//calternal//bench//EN\r\n" + text.String() + "END:VCALENDAR\r\n")
}

// photo is a tiny JPEG whose Exif data has its capture time.
func (h history) photo(n int) (path string, content []byte) {
	var plain bytes.Buffer
	_ = jpeg.Encode(&plain, image.NewGray(image.Rect(0, 0, 16, 12)), nil) // a buffer takes every write
	taken := h.date(n, 2)
	exif := slices.Concat(
		[]byte("Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08"),
		[]byte{0, 1, 0x87, 0x69, 0, 4, 0, 0, 0, 1, 0, 0, 0, 26, 0, 0, 0, 0},  // the Exif directory is at 26
		[]byte{0, 1, 0x90, 0x03, 0, 2, 0, 0, 0, 20, 0, 0, 0, 44, 0, 0, 0, 0}, // DateTimeOriginal is at 44
		[]byte(taken.Format("2006:01:02 15:04:05")+"\x00"))
	header := binary.BigEndian.AppendUint16([]byte{0xff, 0xd8, 0xff, 0xe1}, uint16(len(exif)+2))
	return fmt.Sprintf("Photos/%s/IMG_%06d.jpg", taken.Format("2006/01"), n), slices.Concat(header, exif, plain.Bytes()[2:])
}
