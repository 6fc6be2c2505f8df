package photos

import (
	"image"

	"golang.org/x/image/draw"
)

// shrink fits a picture into a square, on white. It never enlarges.
func shrink(picture image.Image, side int) *image.RGBA {
	// The time and memory of a good filter grow with its source, so a fast one shrinks
	// the picture first.
	return scale(draw.BiLinear, scale(draw.ApproxBiLinear, picture, 3*side), side)
}

func scale(scaler draw.Scaler, picture image.Image, side int) *image.RGBA {
	size := picture.Bounds().Size()
	if longer := max(size.X, size.Y); longer > side {
		size = image.Pt(max(1, (size.X*side+longer/2)/longer), max(1, (size.Y*side+longer/2)/longer))
	}
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(scaled, scaled.Rect, image.White, image.Point{}, draw.Src)
	scaler.Scale(scaled, scaled.Rect, picture, picture.Bounds(), draw.Over, nil)
	return scaled
}

// upright undoes an EXIF orientation.
func upright(stored *image.RGBA, orientation int) *image.RGBA {
	if orientation < 2 {
		return stored
	}
	transposed := orientation >= 5
	mirrored := orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8
	flipped := orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7

	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	shown := image.NewRGBA(stored.Rect)
	if transposed {
		shown = image.NewRGBA(image.Rect(0, 0, height, width))
	}
	for y := range height {
		for x := range width {
			to := image.Pt(x, y)
			if mirrored {
				to.X = width - 1 - x
			}
			if flipped {
				to.Y = height - 1 - y
			}
			if transposed {
				to.X, to.Y = to.Y, to.X
			}
			shown.SetRGBA(to.X, to.Y, stored.RGBAAt(x, y))
		}
	}
	return shown
}
