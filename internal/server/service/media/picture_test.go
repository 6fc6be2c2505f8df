package media

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/png"
	"io"
	"math/rand/v2"
	"testing"
)

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// Noise on a slope makes the encoder choose among all its filters.
func TestRowsOfAPNGMatchTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	bounds := image.Rect(0, 0, 61, 90)
	for _, picture := range []interface {
		image.Image
		Set(x, y int, c color.Color)
	}{image.NewGray16(bounds), image.NewRGBA64(bounds), image.NewNRGBA64(bounds)} {
		for i := range 61 * 90 {
			x, y := i%61, i/61
			level := func() uint16 { return uint16(x*(y%5)*200 + y*(y%3)*150 + random.IntN(1<<(y%16))) }
			shade := color.NRGBA64{R: level(), G: level(), B: level(), A: 0xffff}
			if _, translucent := picture.(*image.NRGBA64); translucent {
				shade.A = level()
			}
			picture.Set(x, y, shade)
		}
		var file bytes.Buffer
		if err := png.Encode(&file, picture); err != nil {
			t.Fatal(err)
		}
		data := file.Bytes()
		sampled, err := samplePNG(sectionOf(data), bounds.Max, data[25])
		if err != nil {
			t.Fatal(err)
		}
		for i := range 61 * 90 {
			deep := color.NRGBA64Model.Convert(picture.At(i%61, i/61)).(color.NRGBA64)
			if got, want := sampled.At(i%61, i/61), (color.NRGBA{byte(deep.R >> 8), byte(deep.G >> 8), byte(deep.B >> 8), byte(deep.A >> 8)}); got != want {
				t.Fatalf("%T: pixel %d is %v, want %v", picture, i, got, want)
			}
		}
		if _, err := samplePNG(sectionOf(data[:len(data)-20]), bounds.Max, data[25]); err == nil {
			t.Errorf("%T: a file that was cut short was decoded", picture)
		}
	}
}

// twoBlocks is a grey progressive JPEG of 16 by 8 pixels, with a restart between its blocks. The
// first scan gives them 6 and -6, and the second refines those to 7 and -6, in steps of 16.
const twoBlocks = "\xff\xd8\xff\xdb\x00\x43\x00" + "\x10111111111111111111111111111111111111111111111111111111111111111" +
	"\xff\xc2\x00\x0b\x08\x00\x08\x00\x10\x01\x01\x11\x00" + "\xff\xdd\x00\x04\x00\x01" +
	"\xff\xc4\x00\x14\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02" +
	"\xff\xda\x00\x08\x01\x01\x00\x00\x00\x01" + "\x7f\xff\xd0\x1f" +
	"\xff\xda\x00\x08\x01\x01\x00\x00\x00\x10" + "\xff\x00\xff\xd0\x7f" + "\xff\xd9"

func TestAProgressiveJPEGIsReadFromItsAverages(t *testing.T) {
	for side, want := range map[int]image.Point{2: {2, 1}, 3: {16, 8}} {
		picture, err := ReadPicture(sectionOf([]byte(twoBlocks)), int64(len(twoBlocks)), side)
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := picture.Decode()
		if err != nil || decoded.Bounds().Max != want {
			t.Fatalf("for %d pixels: %v, %v", side, decoded, err)
		}
		left, right := color.GrayModel.Convert(decoded.At(0, 0)), color.GrayModel.Convert(decoded.At(want.X-1, 0))
		if left != (color.Gray{128 + 14}) || right != (color.Gray{128 - 12}) {
			t.Errorf("for %d pixels, the blocks are %v and %v", side, left, right)
		}
	}
	for size := range len(twoBlocks) {
		if _, err := decodeDC(sectionOf([]byte(twoBlocks[:size]))); err == nil {
			t.Errorf("the first %d bytes were decoded", size)
		}
	}
}

func FuzzDecodeDC(f *testing.F) {
	f.Add([]byte(twoBlocks))
	f.Fuzz(func(t *testing.T, data []byte) {
		picture, err := ReadPicture(bytes.NewReader(data), int64(len(data)), 1)
		if err != nil || picture.Memory > 2*overhead {
			return
		}
		if _, err := picture.Decode(); err != nil && !errors.Is(err, ErrUnreadable) {
			t.Error(err)
		}
	})
}
