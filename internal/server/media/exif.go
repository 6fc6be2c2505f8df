package media

import (
	"io"
	"math"
	"strings"
	"time"

	"github.com/bep/imagemeta"
)

// Camera is what took a picture, and how it was set.
type Camera struct {
	Make        string  `json:"make,omitempty"`
	Model       string  `json:"model,omitempty"`
	Lens        string  `json:"lens,omitempty"`
	Exposure    float64 `json:"exposure_seconds,omitempty"`
	FNumber     float64 `json:"f_number,omitempty"`
	FocalLength float64 `json:"focal_length_mm,omitempty"`
	ISO         int     `json:"iso,omitempty"`
}

// Location is where a picture was taken, in degrees north and east.
type Location struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
}

// exif holds tags by name. A file may give any tag a value of any type.
type exif map[string]any

func (info *Info) readImage(file io.ReadSeeker) {
	format, known := map[Format]imagemeta.ImageFormat{
		JPEG: imagemeta.JPEG, PNG: imagemeta.PNG, GIF: imagemeta.GIF, WebP: imagemeta.WebP,
		TIFF: imagemeta.TIFF, RAW: imagemeta.DNG, HEIF: imagemeta.HEIF, AVIF: imagemeta.AVIF,
	}[info.Format]
	if !known {
		return
	}
	tags := exif{}
	// The tags that came before any damage are still good.
	result, _ := imagemeta.Decode(imagemeta.Options{
		R: file, ImageFormat: format, Sources: imagemeta.EXIF | imagemeta.CONFIG,
		HandleTag: func(tag imagemeta.TagInfo) error {
			if _, seen := tags[tag.Tag]; !seen {
				tags[tag.Tag] = tag.Value
			}
			return nil
		},
	})
	info.Width, info.Height = result.ImageConfig.Width, result.ImageConfig.Height
	// HEIF and AVIF have a rotation of their own, which the size already has.
	if turn := tags.number("Orientation"); turn <= 8 && info.Format != HEIF && info.Format != AVIF {
		if info.Orientation = int(turn); turn >= 5 {
			info.Width, info.Height = info.Height, info.Width
		}
	}
	if info.Taken = tags.capture("DateTimeOriginal", "OffsetTimeOriginal"); info.Taken.Source == "" {
		info.Taken = tags.capture("CreateDate", "OffsetTimeDigitized")
	}
	info.Camera = Camera{
		Make: tags.text("Make"), Model: tags.text("Model"), Lens: tags.text("LensModel"), ISO: int(tags.number("ISO")),
		Exposure: tags.number("ExposureTime"), FNumber: tags.number("FNumber"), FocalLength: tags.number("FocalLength"),
	}
	info.Location = tags.location()
}

func (e exif) text(name string) string {
	text, _ := e[name].(string)
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}

// number is zero unless the tag is a positive, finite number.
func (e exif) number(name string) (n float64) {
	switch value := e[name].(type) {
	case uint16:
		n = float64(value)
	case uint32:
		n = float64(value)
	case float64:
		n = value
	case interface{ Float64() float64 }:
		n = value.Float64()
	}
	if n > 0 && n <= math.MaxInt32 {
		return n
	}
	return 0
}

func (e exif) capture(timeTag, offsetTag string) Capture {
	const layout, widestOffset = "2006:01:02 15:04:05", 18 * 60 * 60
	wall, err := time.Parse(layout, e.text(timeTag))
	if err != nil || !plausible(wall) {
		return Capture{}
	}
	zoned, err := time.Parse(layout+"Z07:00", e.text(timeTag)+e.text(offsetTag))
	_, offset := zoned.Zone()
	if err != nil || max(offset, -offset) > widestOffset {
		return Capture{Time: wall, Floating: true, Source: FromEXIF}
	}
	return Capture{Time: zoned, Offset: &offset, Source: FromEXIF}
}

// location takes 0°, 0° for what cameras write when they have no fix.
func (e exif) location() *Location {
	at := Location{Latitude: e.number("GPSLatitude"), Longitude: e.number("GPSLongitude")}
	if at == (Location{}) || at.Latitude > 90 || at.Longitude > 180 {
		return nil
	}
	if e.text("GPSLatitudeRef") == "S" {
		at.Latitude = -at.Latitude
	}
	if e.text("GPSLongitudeRef") == "W" {
		at.Longitude = -at.Longitude
	}
	return &at
}
