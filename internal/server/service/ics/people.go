package ics

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/calternal/calternal/internal/format/icalendar"
	"github.com/calternal/calternal/internal/server/service/events"
)

// Meeting is what an event's source says about who comes, and where to join.
type Meeting struct {
	Organizer  *Participant  `json:"organizer,omitempty"`
	Attendees  []Participant `json:"attendees,omitempty"`
	MeetingURL string        `json:"meeting_url,omitempty" doc:"The address of its video call"`
	URL        string        `json:"url,omitempty" doc:"A page about it"`
}

// Participant is an organizer or an attendee.
type Participant struct {
	Name   string `json:"name,omitempty"`
	Email  string `json:"email,omitempty"`
	Status string `json:"status,omitempty" doc:"An attendee's answer, such as accepted, declined, tentative or needs-action"`
	Role   string `json:"role,omitempty" doc:"Such as chair, req-participant or opt-participant"`
}

// MeetingOf reads the source of an event or an occurrence.
func MeetingOf(d events.Details) (m Meeting) {
	// Most events have none of this, and a range shows thousands.
	if !slices.ContainsFunc([]string{"\nATTENDEE", "\nORGANIZER", "://"}, func(mark string) bool { return strings.Contains(d.Source, mark) }) {
		return m
	}
	c := icalendar.Parse(d.Source)
	if p := c.Find("ORGANIZER"); p != nil {
		m.Organizer = &Participant{Name: p.Param("CN"), Email: emailOf(*p)}
	}
	for _, p := range c.All("ATTENDEE") {
		status := strings.ToLower(cmp.Or(p.Param("PARTSTAT"), "needs-action"))
		m.Attendees = append(m.Attendees, Participant{p.Param("CN"), emailOf(p), status, strings.ToLower(p.Param("ROLE"))})
	}
	m.URL = webAddress(c.Text("URL"))
	for _, name := range []string{"CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL", "X-MICROSOFT-ONLINEMEETINGEXTERNALLINK"} {
		for _, p := range c.All(name) {
			m.MeetingURL = cmp.Or(m.MeetingURL, webAddress(icalendar.Unescape(p.Value)))
		}
	}
	m.MeetingURL = cmp.Or(m.MeetingURL, callIn(m.URL), callIn(d.Location), callIn(d.Description))
	return m
}

func emailOf(p icalendar.Property) string {
	if scheme, address, _ := strings.Cut(strings.TrimSpace(p.Value), ":"); strings.EqualFold(scheme, "mailto") {
		return address
	} else if address == "" && strings.Contains(scheme, "@") {
		return scheme
	}
	return p.Param("EMAIL")
}

// webAddress returns text if it is an address that is safe to open in a browser.
func webAddress(text string) string {
	text = strings.TrimSpace(text)
	if parsed, err := url.Parse(text); err == nil && parsed.Host != "" && (parsed.Scheme == "https" || parsed.Scheme == "http") {
		return text
	}
	return ""
}

// callIn returns the first address in text that joins a call at a well-known service.
// Their invitations often have it nowhere else.
func callIn(text string) string {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n<>\"()", r) }) {
		if !strings.HasPrefix(word, "https://") {
			continue
		}
		word = strings.TrimRight(word, ".,;")
		host, path, _ := strings.Cut(strings.TrimPrefix(word, "https://"), "/")
		for _, service := range []string{"zoom.us/j/", "zoom.us/my/", "zoom.us/w/", "meet.google.com/", "teams.microsoft.com/l/meetup-join/",
			"teams.microsoft.com/meet/", "teams.live.com/meet/", "meet.jit.si/", "webex.com/meet/", "whereby.com/", "facetime.apple.com/join"} {
			domain, start, _ := strings.Cut(service, "/")
			if strings.HasSuffix("."+host, "."+domain) && !strings.ContainsAny(host, `?#@\`) && path != "" && strings.HasPrefix(path, start) {
				return webAddress(word)
			}
		}
	}
	return ""
}

// repliedAt is the parameter of an ATTENDEE that holds the DTSTAMP of their last answer.
const repliedAt = "X-CALTERNAL-REPLIED"

// applyReply records an attendee's answer in the source of what it is about.
func (u *update) applyReply(i item) error {
	target := events.Override{Details: u.event.Details}
	if i.Find(recurrenceID) != nil {
		original, _, err := originalOf(i.Component, u.event.Timing)
		if err != nil {
			return err
		}
		if n, found := u.override(original); found {
			target = u.event.Overrides[n]
		} else {
			target = events.Override{Original: original, Details: u.event.At(original)}
		}
	}
	source, answer := icalendar.Parse(target.Source), i.Find("ATTENDEE")
	if answer == nil || !slices.Contains([]string{"ACCEPTED", "DECLINED", "TENTATIVE", "DELEGATED", "NEEDS-ACTION"}, strings.ToUpper(answer.Param("PARTSTAT"))) {
		return errors.New("it is a reply with no answer in it")
	}
	n := slices.IndexFunc(source.Properties, func(p icalendar.Property) bool {
		return p.Name == "ATTENDEE" && strings.EqualFold(strings.TrimSpace(p.Value), strings.TrimSpace(answer.Value))
	})
	if n < 0 {
		return fmt.Errorf("it is a reply from %.100q, who is not invited", emailOf(*answer))
	}
	attendee, at := &source.Properties[n], utcStamp(timeOf(i.Component, "DTSTAMP")).property("").Value
	if sequence(i.Component) < sequence(source) || at < attendee.Param(repliedAt) {
		return errOutdated
	}
	*attendee = attendee.With(repliedAt, at).With("PARTSTAT", strings.ToUpper(answer.Param("PARTSTAT")))
	switch text := source.String(); {
	case text == target.Source:
	case target.Original.IsZero():
		u.event.Source, u.changed = text, true
	default:
		target.Source = text
		u.setOverride(target)
	}
	return nil
}
