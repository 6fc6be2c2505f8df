package media

import (
	"bufio"
	"image"
	"image/color"
	"io"
)

// image/jpeg holds four bytes for each coefficient of a progressive JPEG, which is 450 MB
// for a photo of 60 million pixels. The first scans of such a file hold only the DC
// coefficients, each the average of 8 by 8 pixels, so they alone give the picture at an
// eighth of its size. ITU T.81, annex G, describes them.

// The markers of a JPEG.
const (
	markBaseline, markExtended, markProgressive = 0xc0, 0xc1, 0xc2
	markHuffman                                 = 0xc4
	markRestart                                 = 0xd0 // and the seven after it
	markStart, markEnd, markScan                = 0xd8, 0xd9, 0xda
	markQuantization, markRestartInterval       = 0xdb, 0xdd
)

const block = 8

func (p *Picture) planJPEG(config image.Config, side int) error {
	d := newDCDecoder(p.rewound())
	if err := d.readUntil(func() bool { return d.components != nil }); err != nil || d.size != p.Size {
		return ErrUnreadable
	}
	var samples int64
	for _, c := range d.components {
		samples += int64(d.units.X*c.h) * int64(d.units.Y*c.v) * block * block
	}
	plain := config.ColorModel == color.YCbCrModel || config.ColorModel == color.GrayModel
	if p.Memory = samples; !plain {
		p.Memory += 4 * int64(p.Size.X) * int64(p.Size.Y) // It is converted to another image.
	}
	if !d.progressive {
		return nil
	}
	if p.Memory += 4 * samples; plain && (!fits(p.Memory) || max(p.Size.X, p.Size.Y)/block >= side) {
		p.Memory, p.decode = samples/block, decodeDC
	}
	return nil
}

type dcComponent struct {
	id, quantization, huffman byte
	// h and v are how many of its blocks a unit has, across and down.
	h, v int
	// last is the previous block's coefficient, from which the next one differs.
	last         int32
	coefficients []int32
}

// huffmanTable lists its values by the length of their codes.
type huffmanTable struct{ counts, values []byte }

// dcDecoder keeps its first error, and reads zeros from then on.
type dcDecoder struct {
	file *bufio.Reader
	err  error

	progressive bool
	// size is in pixels, units in minimum coded units, and unit is the blocks that one spans.
	size, units, unit image.Point
	components        []*dcComponent
	quantization      [4]int32
	huffman           [4]huffmanTable
	restartInterval   int
	scans             int
	ended             bool

	// bits holds the unread bits of a scan's current byte.
	bits, bitCount byte
}

func newDCDecoder(file io.Reader) *dcDecoder {
	return &dcDecoder{file: bufio.NewReaderSize(file, 64<<10)}
}

// decodeDC decodes a progressive JPEG, grey or YCbCr, to a pixel for each block.
func decodeDC(file *io.SectionReader) (image.Image, error) {
	d := newDCDecoder(file)
	if err := d.readUntil(func() bool { return d.ended }); err != nil {
		return nil, err
	}
	picture := image.NewYCbCr(image.Rect(0, 0, ceilDiv(d.size.X, block), ceilDiv(d.size.Y, block)), image.YCbCrSubsampleRatio444)
	for n, plane := range [][]byte{picture.Y, picture.Cb, picture.Cr} {
		if n < len(d.components) && d.components[n].coefficients == nil {
			return nil, ErrUnreadable
		}
		for i := range plane {
			var level int32
			if n < len(d.components) {
				c := d.components[n]
				x, y := i%picture.YStride*c.h/d.unit.X, i/picture.YStride*c.v/d.unit.Y
				level = (c.coefficients[y*d.units.X*c.h+x]*d.quantization[c.quantization] + block/2) >> 3
			}
			plane[i] = byte(min(max(level+128, 0), 255))
		}
	}
	return picture, nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (d *dcDecoder) require(ok bool) bool {
	if !ok && d.err == nil {
		d.err = ErrUnreadable
	}
	return d.err == nil
}

func (d *dcDecoder) byte() (b byte) {
	if d.err == nil {
		b, d.err = d.file.ReadByte()
	}
	return b
}

// marker skips to the next marker. Within a scan, 0xff is followed by a zero.
func (d *dcDecoder) marker() byte {
	for previous := d.byte(); d.err == nil; {
		next := d.byte()
		if previous == 0xff && next != 0xff && next != 0 {
			return next
		}
		previous = next
	}
	return 0
}

func (d *dcDecoder) readUntil(done func() bool) error {
	for d.err == nil && !done() {
		marker := d.marker()
		if d.ended = marker == markEnd; d.ended || marker == markStart || marker&^7 == markRestart {
			d.require(!d.ended || d.components != nil)
			continue
		}
		segment := make(fieldReader, max(int(d.byte())<<8|int(d.byte()), 2)-2)
		if d.err == nil {
			_, d.err = io.ReadFull(d.file, segment)
		}
		switch marker {
		case markBaseline, markExtended, markProgressive:
			d.progressive = marker == markProgressive
			d.readFrame(segment)
		case markQuantization:
			d.readQuantization(segment)
		case markHuffman:
			d.readHuffman(segment)
		case markRestartInterval:
			d.restartInterval = int(segment.next(2))
		case markScan:
			d.readScan(segment)
		}
	}
	return d.err
}

func (d *dcDecoder) readFrame(segment fieldReader) {
	segment.next(1) // the precision
	d.size.Y, d.size.X = int(segment.next(2)), int(segment.next(2))
	count := segment.next(1)
	if !d.require(d.components == nil && count >= 1 && count <= 4) {
		return
	}
	for range count {
		id, factors, table := segment.next(1), int(segment.next(1)), segment.next(1)
		if count == 1 {
			factors = 0x11 // They mean nothing for one component.
		}
		c := &dcComponent{id: byte(id), h: factors >> 4, v: factors & 0xf, quantization: byte(table) & 3}
		if !d.require(min(c.h, c.v) >= 1 && max(c.h, c.v) <= 4) {
			return
		}
		d.components, d.unit = append(d.components, c), image.Pt(max(d.unit.X, c.h), max(d.unit.Y, c.v))
	}
	d.units = image.Pt(ceilDiv(d.size.X, block*d.unit.X), ceilDiv(d.size.Y, block*d.unit.Y))
}

func (d *dcDecoder) readQuantization(segment fieldReader) {
	for len(segment) > 0 {
		head := segment.next(1)
		width := int(head>>4&1) + 1
		d.quantization[head&3] = int32(segment.next(width))
		segment.next(width * (block*block - 1))
	}
}

func (d *dcDecoder) readHuffman(segment fieldReader) {
	for len(segment) > 0 && d.require(len(segment) >= 17) {
		head, counts, end := segment[0], segment[1:17], 17
		for _, count := range counts {
			end += int(count)
		}
		if !d.require(len(segment) >= end) {
			return
		}
		if isDC := head>>4 == 0; isDC {
			d.huffman[head&3] = huffmanTable{counts, segment[17:end]}
		}
		segment = segment[end:]
	}
}

// readScan decodes a scan of DC coefficients. It leaves any other for marker to skip.
func (d *dcDecoder) readScan(segment fieldReader) {
	var scanned []*dcComponent
	for range min(segment.next(1), 4) {
		id, tables := byte(segment.next(1)), byte(segment.next(1))
		for _, c := range d.components {
			if c.id == id {
				c.huffman, c.last, scanned = tables>>4&3, 0, append(scanned, c)
			}
		}
	}
	first, _, approximation := segment.next(1), segment.next(1), segment.next(1)
	if first != 0 {
		return
	}
	// Each of four components can be refined 13 times.
	if d.scans++; !d.require(len(scanned) > 0 && d.scans <= 4*14) {
		return
	}
	// A scan of one component has a block in each unit, and none outside the picture.
	units := d.units
	if c := scanned[0]; len(scanned) == 1 {
		units = image.Pt(ceilDiv(d.size.X*c.h, block*d.unit.X), ceilDiv(d.size.Y*c.v, block*d.unit.Y))
	}
	d.bitCount = 0
	for n := 0; n < units.X*units.Y && d.err == nil; n++ {
		restart := d.restartInterval > 0 && n > 0 && n%d.restartInterval == 0
		if restart {
			d.bitCount = 0
			d.require(d.marker()&^7 == markRestart)
		}
		for _, c := range scanned {
			if c.coefficients == nil {
				c.coefficients = make([]int32, d.units.X*c.h*d.units.Y*c.v)
			}
			if restart {
				c.last = 0
			}
			h, v := c.h, c.v
			if len(scanned) == 1 {
				h, v = 1, 1
			}
			for i := range h * v {
				x, y := n%units.X*h+i%h, n/units.X*v+i/h
				d.readBlock(c, &c.coefficients[y*d.units.X*c.h+x], approximation>>4 != 0, approximation&0xf)
			}
		}
	}
}

func (d *dcDecoder) readBlock(c *dcComponent, coefficient *int32, refines bool, shift int64) {
	if refines {
		*coefficient |= d.bit() << shift
		return
	}
	size := d.symbol(d.huffman[c.huffman]) & 0xf
	var difference int32
	for range size {
		difference = difference<<1 | d.bit()
	}
	// A difference whose first bit is zero is negative.
	if size > 0 && difference>>(size-1) == 0 {
		difference -= 1<<size - 1
	}
	c.last += difference
	*coefficient = c.last << shift
}

func (d *dcDecoder) symbol(table huffmanTable) byte {
	var code, first, skipped int32
	for _, count := range table.counts {
		if code = code<<1 | d.bit(); code-first < int32(count) {
			return table.values[skipped+code-first]
		}
		first, skipped = (first+int32(count))<<1, skipped+int32(count)
	}
	d.require(false)
	return 0
}

func (d *dcDecoder) bit() int32 {
	if d.bitCount == 0 {
		if d.bits, d.bitCount = d.byte(), 8; d.bits == 0xff {
			d.require(d.byte() == 0)
		}
	}
	d.bitCount--
	return int32(d.bits >> d.bitCount & 1)
}
