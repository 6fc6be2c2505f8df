package media

import (
	"bufio"
	"compress/zlib"
	"image"
	"image/color"
	"io"
)

// sampledSide is the longer side of a PNG that is decoded a row at a time.
const sampledSide = 4096

// planPNG decodes a PNG that does not fit in memory a row at a time. Only those of 16 bits
// can be that large without being interlaced.
func (p *Picture) planPNG(depth int64) {
	const bitDepthAt, interlaceAt = 24, 28
	header, width := readPadded(p.file, 0, interlaceAt+1), int64(p.Size.X)
	rows := 2 * depth * width
	if p.Memory = rows + depth*width*int64(p.Size.Y); header[interlaceAt] != 0 {
		p.Memory *= 2 // Each pass is an image too.
	} else if !fits(p.Memory) && header[bitDepthAt] == 16 {
		size, colorType := p.Size, header[bitDepthAt+1]
		p.Memory = rows + 4*sampledSide*sampledSide
		p.decode = func(file *io.SectionReader) (image.Image, error) { return samplePNG(file, size, colorType) }
	}
}

// samplePNG keeps every few pixels of every few rows of a 16-bit PNG, at 8 bits.
func samplePNG(file *io.SectionReader, size image.Point, colorType byte) (image.Image, error) {
	const hasColor, hasAlpha = 2, 4
	// These are offsets within a pixel, whose samples have their high byte first.
	green, blue, pixel := 0, 0, 2
	if colorType&hasColor != 0 {
		green, blue, pixel = 2, 4, 6
	}
	if colorType&hasAlpha != 0 {
		pixel += 2
	}
	data, err := zlib.NewReader(bufio.NewReaderSize(&pngData{file: file, next: 8}, 64<<10))
	if err != nil {
		return nil, err
	}
	every := (max(size.X, size.Y) + sampledSide - 1) / sampledSide
	sampled := image.NewNRGBA(image.Rectangle{Max: size.Add(image.Pt(every-1, every-1)).Div(every)})
	row, above := make([]byte, 1+pixel*size.X), make([]byte, 1+pixel*size.X)
	for y := range size.Y {
		if _, err := io.ReadFull(data, row); err != nil {
			return nil, err
		}
		if !unfilter(row[0], row[1:], above[1:], pixel) {
			return nil, ErrUnreadable
		}
		for x := 0; x < size.X && y%every == 0; x += every {
			at := row[1+x*pixel:]
			shade := color.NRGBA{R: at[0], G: at[green], B: at[blue], A: 0xff}
			if colorType&hasAlpha != 0 {
				shade.A = at[pixel-2]
			}
			sampled.SetNRGBA(x/every, y/every, shade)
		}
		row, above = above, row
	}
	// Reaching the end checks the stream's checksum.
	if _, err := data.Read(row); err != io.EOF {
		return nil, ErrUnreadable
	}
	return sampled, nil
}

// unfilter undoes a row's filter, and reports whether PNG has such a filter.
func unfilter(filter byte, row, above []byte, pixel int) bool {
	const none, sub, up, average, paeth = 0, 1, 2, 3, 4
	for i := 0; i < len(row) && filter != none; i++ {
		var left, corner int
		if i >= pixel {
			left, corner = int(row[i-pixel]), int(above[i-pixel])
		}
		switch top := int(above[i]); filter {
		case sub:
			row[i] += byte(left)
		case up:
			row[i] += byte(top)
		case average:
			row[i] += byte((left + top) / 2)
		case paeth:
			row[i] += byte(nearest(left+top-corner, left, top, corner))
		}
	}
	return filter <= paeth
}

// nearest returns the first of a, b and c that is nearest to estimate.
func nearest(estimate, a, b, c int) int {
	distance := func(n int) int { return max(estimate-n, n-estimate) }
	if distance(b) < distance(a) {
		a = b
	}
	if distance(c) < distance(a) {
		return c
	}
	return a
}

// pngData reads a PNG's IDAT chunks as one stream.
type pngData struct {
	file *io.SectionReader
	// at and left are the unread part of a chunk, and next is where the following one begins.
	at, left, next int64
}

func (d *pngData) Read(p []byte) (int, error) {
	for d.left == 0 {
		head := fieldReader(read(d.file, d.next, 8))
		if len(head) < 8 {
			return 0, io.EOF
		}
		size := head.next(4)
		if string(head) == "IDAT" {
			d.at, d.left = d.next+8, size
		}
		d.next += 12 + size
	}
	n, err := d.file.ReadAt(p[:min(int64(len(p)), d.left)], d.at)
	d.at, d.left = d.at+int64(n), d.left-int64(n)
	return n, err
}
