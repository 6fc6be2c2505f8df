package media

import (
	"encoding/binary"
	"io"
)

// exifPrefix comes before the TIFF header in a JPEG, and from some writers in other formats.
const exifPrefix = "Exif\x00\x00"

// fieldReader reads consecutive big-endian numbers. Past the end, it returns zeros.
type fieldReader []byte

func (f *fieldReader) next(size int) (n int64) {
	size = min(size, len(*f))
	for _, b := range (*f)[:size] {
		n = n<<8 | int64(b)
	}
	*f = (*f)[size:]
	return n
}

// readPadded returns exactly n bytes, with zeros for those that the file lacks.
func readPadded(file *io.SectionReader, at int64, n int) []byte {
	data := make([]byte, n)
	_, _ = file.ReadAt(data, at)
	return data
}

func embeddedEXIF(file *io.SectionReader, at, size int64) directory {
	if skip := int64(len(exifPrefix)); string(read(file, at, skip)) == exifPrefix {
		at, size = at+skip, size-skip
	}
	return firstDirectory(io.NewSectionReader(file, at, max(0, min(size, file.Size()-at))))
}

func (info *Info) readImage(file *io.SectionReader) {
	var exif directory
	switch info.Format {
	case JPEG:
		exif = info.readJPEG(file)
	case PNG:
		exif = info.readPNG(file)
	case WebP:
		exif = info.readWebP(file)
	case HEIF, AVIF:
		exif = info.readHEIF(file)
	case GIF:
		size := readPadded(file, 6, 4)
		info.Width, info.Height = int(binary.LittleEndian.Uint16(size)), int(binary.LittleEndian.Uint16(size[2:]))
	case TIFF:
		exif = firstDirectory(file)
		info.Width, info.Height = int(exif.number(tagWidth)), int(exif.number(tagHeight))
	case RAW:
		exif = firstDirectory(file)
		info.readRAWSize(exif)
	default:
	}
	info.readEXIF(exif)
}

func (info *Info) readJPEG(file *io.SectionReader) (exif directory) {
	const app1, startOfScan = 0xe1, 0xda
	for at := int64(2); ; {
		head := read(file, at, 10)
		if len(head) < 10 {
			return exif
		}
		marker, size := head[1], int64(binary.BigEndian.Uint16(head[2:]))
		switch {
		case head[0] != 0xff || marker == 0xff || marker == 0:
			// Decoders skip padding and stray bytes between segments.
			at++
			continue
		case marker == startOfScan:
			return exif
		case marker == app1 && exif.file == nil && string(head[4:]) == exifPrefix:
			exif = embeddedEXIF(file, at+4, size-2)
		case marker&0xf0 == 0xc0 && marker != 0xc4 && marker != 0xc8 && marker != 0xcc:
			// Every marker in this range but those three starts a frame.
			info.Height, info.Width = int(binary.BigEndian.Uint16(head[5:])), int(binary.BigEndian.Uint16(head[7:]))
		}
		at += 2 + size
	}
}

func (info *Info) readPNG(file *io.SectionReader) directory {
	for at := int64(8); ; {
		head := fieldReader(read(file, at, 16))
		if len(head) < 16 {
			return directory{}
		}
		name, size := string(head[4:8]), head.next(4)
		switch head = head[4:]; name {
		case "IHDR":
			info.Width, info.Height = int(head.next(4)), int(head.next(4))
		case "eXIf":
			return embeddedEXIF(file, at+8, size)
		}
		at += 12 + size
	}
}

func (info *Info) readWebP(file *io.SectionReader) directory {
	le := binary.LittleEndian
	for at := int64(12); ; {
		head := readPadded(file, at, 18)
		size, body := int64(le.Uint32(head[4:])), head[8:]
		switch name := string(head[:4]); {
		case head[0] == 0:
			return directory{}
		case name == "EXIF":
			return embeddedEXIF(file, at+8, size)
		case info.Width != 0:
		case name == "VP8X":
			info.Width, info.Height = int(le.Uint32(body[3:])>>8)+1, int(le.Uint32(body[6:])>>8)+1
		case name == "VP8L":
			bits := le.Uint32(body[1:])
			info.Width, info.Height = int(bits&0x3fff)+1, int(bits>>14&0x3fff)+1
		case name == "VP8 ":
			info.Width, info.Height = int(le.Uint16(body[6:])&0x3fff), int(le.Uint16(body[8:])&0x3fff)
		}
		at += 8 + size + size%2
	}
}
