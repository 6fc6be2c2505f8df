package mail

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Together these leave room for a number within the 255 bytes that a name may have.
const maxStem, maxExtension = 200, 20

// namer gives a message's attachments names that differ on every file system.
// It counts the uses of each.
type namer map[string]int

// next turns a sender's name into that of a plain, visible file in one folder,
// which no program takes for an option and no system for a device.
func (n namer) next(given, fallback string) string {
	name := cmp.Or(safeName(given), safeName(fallback), "attachment")

	extension := path.Ext(name)
	if len(extension) > maxExtension {
		extension = ""
	}
	stem := strings.TrimSuffix(name, extension)
	stem = strings.TrimRight(strings.ToValidUTF8(stem[:min(len(stem), maxStem)], ""), ". ")
	if isDevice(stem) {
		stem = "_" + stem
	}
	first := foldCase(stem + extension)
	for name = stem + extension; n[foldCase(name)] > 0; {
		n[first]++
		name = fmt.Sprintf("%s (%d)%s", stem, n[first], extension)
	}
	n[foldCase(name)] = 1
	return name
}

func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, norm.NFC.String(name[strings.LastIndexAny(name, `/\`)+1:]))
	return strings.TrimRight(strings.TrimLeft(name, ".-~ "), ". ")
}

func foldCase(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// isDevice reports whether Windows reserves the name, with any extension.
func isDevice(stem string) bool {
	base, _, _ := strings.Cut(strings.ToUpper(stem), ".")
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "COM", "LPT", "CONIN$", "CONOUT$"}, strings.TrimRight(base, "0123456789¹²³ "))
}
