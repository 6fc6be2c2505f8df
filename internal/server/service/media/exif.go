package media

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Camera holds the camera and the settings with which a picture was taken.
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

// Tags of the first directory and of a RAW file's pictures.
const (
	tagWidth       = 0x0100
	tagHeight      = 0x0101
	tagMake        = 0x010f
	tagModel       = 0x0110
	tagOrientation = 0x0112
	tagPictures    = 0x014a
	tagEXIF        = 0x8769
	tagGPS         = 0x8825
	tagCropSize    = 0xc620
)

// Tags of the EXIF directory.
const (
	tagExposure        = 0x829a
	tagFNumber         = 0x829d
	tagISO             = 0x8827
	tagTaken           = 0x9003
	tagDigitized       = 0x9004
	tagTakenOffset     = 0x9011
	tagDigitizedOffset = 0x9012
	tagFocalLength     = 0x920a
	tagPixelsWide      = 0xa002
	tagPixelsHigh      = 0xa003
	tagLens            = 0xa434
)

// Tags of the GPS directory.
const (
	tagNorthOrSouth = 1
	tagLatitude     = 2
	tagEastOrWest   = 3
	tagLongitude    = 4
)

func (info *Info) readEXIF(first directory) {
	// HEIF and AVIF have a rotation of their own, which the size already has.
	if orientation := first.number(tagOrientation); orientation <= 8 && info.Format != HEIF && info.Format != AVIF {
		if info.Orientation = int(orientation); orientation >= 5 {
			info.Width, info.Height = info.Height, info.Width
		}
	}
	// TIFF/EP, and so some RAW files, keep the EXIF directory's tags in the first.
	shot := first.child(tagEXIF)
	shot.entries = slices.Concat(first.entries, shot.entries)
	if info.Taken = shot.capture(tagTaken, tagTakenOffset); info.Taken.Source == "" {
		info.Taken = shot.capture(tagDigitized, tagDigitizedOffset)
	}
	info.Camera = Camera{
		Make: shot.text(tagMake), Model: shot.text(tagModel), Lens: shot.text(tagLens), ISO: int(shot.number(tagISO)),
		Exposure: shot.number(tagExposure), FNumber: shot.number(tagFNumber), FocalLength: shot.number(tagFocalLength),
	}
	info.Location = first.child(tagGPS).location()
}

// readRAWSize takes the crop that the camera asks for, or else the largest
// picture: the first is often a preview.
func (info *Info) readRAWSize(first directory) {
	pictures := []directory{first}
	for _, offset := range first.numbers(tagPictures) {
		pictures = append(pictures, first.at(int64(offset)))
	}
	shot := first.child(tagEXIF)
	width, height := shot.number(tagPixelsWide), shot.number(tagPixelsHigh)
	for _, picture := range pictures {
		if crop := picture.numbers(tagCropSize); len(crop) == 2 && crop[0]*crop[1] > 0 {
			width, height = crop[0], crop[1]
			break
		}
		if w, h := picture.number(tagWidth), picture.number(tagHeight); w*h > width*height {
			width, height = w, h
		}
	}
	info.Width, info.Height = int(width), int(height)
}

func (d directory) capture(timeTag, offsetTag uint16) Capture {
	const layout, widestOffset = "2006:01:02 15:04:05", 18 * 60 * 60
	wall, err := time.Parse(layout, d.text(timeTag))
	if err != nil || !plausible(wall) {
		return Capture{}
	}
	zoned, err := time.Parse(layout+"Z07:00", d.text(timeTag)+d.text(offsetTag))
	_, offset := zoned.Zone()
	if err != nil || max(offset, -offset) > widestOffset {
		return Capture{Time: wall, Floating: true, Source: FromEXIF}
	}
	return Capture{Time: zoned, Offset: &offset, Source: FromEXIF}
}

// location returns the GPS position, or nil. Cameras write 0°, 0° when they have
// no fix.
func (d directory) location() *Location {
	at := Location{Latitude: d.degrees(tagLatitude), Longitude: d.degrees(tagLongitude)}
	if at == (Location{}) || at.Latitude > 90 || at.Longitude > 180 {
		return nil
	}
	if d.text(tagNorthOrSouth) == "S" {
		at.Latitude = -at.Latitude
	}
	if d.text(tagEastOrWest) == "W" {
		at.Longitude = -at.Longitude
	}
	return &at
}

// degrees adds up degrees, minutes and seconds.
func (d directory) degrees(tag uint16) float64 {
	parts := append(d.numbers(tag), 0, 0, 0)
	// Some phones write text, with commas for decimal points too: "52,00000,50,00000,34,01180".
	if text := strings.Split(d.text(tag), ","); len(text) == 6 {
		for i := range 3 {
			// The zero in front rules out a sign, and NaN.
			parts[i], _ = strconv.ParseFloat("0"+text[2*i]+"."+text[2*i+1], 64)
		}
	}
	return parts[0] + parts[1]/60 + parts[2]/3600
}
