// Package icalendar reads and writes the lines and components of RFC 5545.
//
// A property keeps its parameters and value as they were written, and a component
// keeps the order of its properties, so what is read can be written again with
// nothing lost. The package gives no property a meaning.
package icalendar

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Component is a block such as a VEVENT. Its Name is in upper case.
type Component struct {
	Name       string
	Properties []Property
	Children   []*Component
}

// Find returns the first property with a name, or nil.
func (c *Component) Find(name string) *Property {
	for i := range c.Properties {
		if c.Properties[i].Name == name {
			return &c.Properties[i]
		}
	}
	return nil
}

// All returns the properties with a name.
func (c *Component) All(name string) (all []Property) {
	for _, p := range c.Properties {
		if p.Name == name {
			all = append(all, p)
		}
	}
	return all
}

// Value returns a property's value without the space around it, or "" if it is absent.
func (c *Component) Value(name string) string {
	if p := c.Find(name); p != nil {
		return strings.TrimSpace(p.Value)
	}
	return ""
}

// Text is Value with its escapes undone.
func (c *Component) Text(name string) string { return Unescape(c.Value(name)) }

// Add appends a property that has no parameters.
func (c *Component) Add(name, value string) {
	c.Properties = append(c.Properties, Property{Name: name, Value: value})
}

// AddText appends a property with text for its value, unless the text is empty.
func (c *Component) AddText(name, text string) {
	if text != "" {
		c.Add(name, Escape(text))
	}
}

// Set changes the value of the first property with a name, or adds one.
func (c *Component) Set(name, value string) {
	if p := c.Find(name); p != nil {
		p.Value = value
	} else {
		c.Add(name, value)
	}
}

// Remove removes every property that has one of the names.
func (c *Component) Remove(names ...string) {
	c.Properties = slices.DeleteFunc(c.Properties, func(p Property) bool { return slices.Contains(names, p.Name) })
}

// String returns c as unfolded lines that end in "\n", none of them empty.
func (c *Component) String() string { return string(c.append(nil, appendUnfolded)) }

// Append appends c to a file, folded and with CRLF.
func (c *Component) Append(file []byte) []byte { return c.append(file, AppendLine) }

func (c *Component) append(text []byte, line func([]byte, string) []byte) []byte {
	text = line(text, "BEGIN:"+c.Name)
	for _, p := range c.Properties {
		text = line(text, p.String())
	}
	for _, child := range c.Children {
		text = child.append(text, line)
	}
	return line(text, "END:"+c.Name)
}

func appendUnfolded(text []byte, line string) []byte { return append(append(text, line...), '\n') }

// AppendLine appends a line to a file, broken at 75 bytes and between characters.
func AppendLine(file []byte, line string) []byte {
	for width := 75; len(line) > width; width = 74 {
		for !utf8.RuneStart(line[width]) {
			width--
		}
		file, line = append(append(file, line[:width]...), "\r\n "...), line[width:]
	}
	return append(append(file, line...), "\r\n"...)
}

// Parse is the inverse of String. It returns an empty Component for empty text. To
// read a file, use Scan.
func Parse(text string) *Component {
	var open []*Component
	for line := range strings.Lines(text) {
		p, _ := ParseProperty(strings.TrimSuffix(line, "\n"))
		last := len(open) - 1
		switch {
		case p.Name == "BEGIN":
			open = append(open, &Component{Name: p.Value, Properties: make([]Property, 0, 8)})
		case last < 0:
		case p.Name != "END":
			open[last].Properties = append(open[last].Properties, p)
		case last == 0:
			return open[0]
		default:
			open[last-1].Children = append(open[last-1].Children, open[last])
			open = open[:last]
		}
	}
	return &Component{}
}
