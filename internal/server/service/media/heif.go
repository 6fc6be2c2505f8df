package media

import "io"

// maxTable is how much is read of a box that lists items.
const maxTable = 1 << 20

// fullBox returns the version, flags and fields of the first box of a type.
func fullBox(parent *io.SectionReader, name string) (version, flags int64, body fieldReader) {
	body = read(firstBox(parent, name, 0), 0, maxTable)
	version, flags = body.next(1), body.next(3)
	return version, flags, body
}

// firstBox returns a box's body without its first bytes. It is empty if there is no such box.
func firstBox(parent *io.SectionReader, name string, skip int64) *io.SectionReader {
	for box := range boxes(parent, name) {
		return io.NewSectionReader(box, skip, max(0, box.Size()-skip))
	}
	return io.NewSectionReader(parent, 0, 0)
}

// idSize returns the size of item IDs and counts, which later versions of a box
// widen.
func idSize(wide bool) int {
	if wide {
		return 4
	}
	return 2
}

func (info *Info) readHEIF(file *io.SectionReader) directory {
	meta := firstBox(file, "meta", 4)
	info.readHEIFSize(meta)
	version, _, _ := fullBox(meta, "iinf")
	for box := range boxes(firstBox(meta, "iinf", 4+int64(idSize(version > 0))), "infe") {
		item := fieldReader(readPadded(box, 0, 14))
		version := item.next(4) >> 24
		if id := item.next(idSize(version > 2)); version >= 2 && string(item[2:6]) == "Exif" {
			at, size := locate(meta, id)
			if at < 0 || at > file.Size() {
				break
			}
			// The item starts with the distance to its TIFF header.
			distance := fieldReader(read(file, at, 4))
			skip := 4 + distance.next(4)
			return embeddedEXIF(file, at+skip, size-skip)
		}
	}
	return directory{}
}

// locate returns where in the file an item's first extent is.
func locate(meta *io.SectionReader, item int64) (at, size int64) {
	version, _, f := fullBox(meta, "iloc")
	sizes := int(f.next(2))
	offsetSize, lengthSize, baseSize, indexSize := sizes>>12, sizes>>8&15, sizes>>4&15, 0
	if version > 0 {
		indexSize = sizes & 15
	}
	for f.next(idSize(version > 1)); len(f) > 0; {
		id := f.next(idSize(version > 1))
		inFile := version == 0 || f.next(2)&15 == 0
		f.next(2) // the data reference
		base, extents := f.next(baseSize), int(f.next(2))
		if id == item && inFile {
			f.next(indexSize)
			return base + f.next(offsetSize), f.next(lengthSize)
		}
		f.next(extents * (indexSize + offsetSize + lengthSize))
	}
	return 0, 0
}

// readHEIFSize reads the primary item's properties; the others are of tiles and thumbnails.
func (info *Info) readHEIFSize(meta *io.SectionReader) {
	version, _, f := fullBox(meta, "pitm")
	primary := f.next(idSize(version > 0))
	properties := firstBox(meta, "iprp", 0)
	version, flags, f := fullBox(properties, "ipma")
	indexSize := 1 + int(flags&1)
	own := map[int64]bool{}
	for f.next(4); len(f) > 0; {
		id := f.next(idSize(version > 0))
		for count := f.next(1); count > 0 && len(f) > 0; count-- {
			// The top bit marks a property as essential.
			if index := f.next(indexSize) &^ (1 << (8*indexSize - 1)); id == primary {
				own[index] = true
			}
		}
	}
	index, turned := int64(0), false
	for name, box := range allBoxes(firstBox(properties, "ipco", 0)) {
		if index++; !own[index] {
			continue
		}
		switch f := fieldReader(readPadded(box, 0, 12)); name {
		case "ispe":
			f.next(4)
			info.Width, info.Height = int(f.next(4)), int(f.next(4))
		case "irot":
			turned = f.next(1)%2 == 1
		}
	}
	if turned {
		info.Width, info.Height = info.Height, info.Width
	}
}
