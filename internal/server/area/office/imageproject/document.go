package imageproject

import (
	"github.com/calternal/calternal/internal/server/area/office"
	"github.com/calternal/calternal/internal/server/fault"
)

// ImageHead is a project's content: its latest revision.
type ImageHead struct {
	Revision int64         `json:"revision" doc:"0 until the first commit; for expectedRevision"`
	Document ImageDocument `json:"document"`
}

// ImageDocument is a canvas and what is on it.
type ImageDocument struct {
	Width  int          `json:"width" minimum:"1" maximum:"32768" doc:"In pixels" example:"1920"`
	Height int          `json:"height" minimum:"1" maximum:"32768" doc:"In pixels" example:"1080"`
	Layers []ImageLayer `json:"layers" maxItems:"200" doc:"From the bottom up"`
}

// ImageLayer is an image, a text or a filled rectangle.
type ImageLayer struct {
	Type     string   `json:"type" enum:"image,text,fill"`
	Name     string   `json:"name,omitempty" maxLength:"200"`
	AssetID  string   `json:"assetId,omitempty" doc:"What an image layer shows"`
	Text     string   `json:"text,omitempty" maxLength:"5000" doc:"What a text layer says"`
	Color    string   `json:"color,omitempty" doc:"Of a text or a fill, as in #ff8800"`
	X        float64  `json:"x,omitempty"`
	Y        float64  `json:"y,omitempty"`
	Width    float64  `json:"width,omitempty" minimum:"0" doc:"Absent for its natural width"`
	Height   float64  `json:"height,omitempty" minimum:"0" doc:"Absent for its natural height"`
	Rotation float64  `json:"rotation,omitempty" minimum:"-360" maximum:"360" doc:"In degrees, clockwise"`
	Opacity  *float64 `json:"opacity,omitempty" minimum:"0" maximum:"1" doc:"Absent for 1"`
	Hidden   bool     `json:"hidden,omitempty"`
}

func blankHead() ImageHead {
	return ImageHead{Document: ImageDocument{Width: 1920, Height: 1080, Layers: []ImageLayer{}}}
}

// check returns an error for a layer that lacks a field its type needs, or has a
// field of another type.
func (d ImageDocument) check(isAsset func(id string) bool) error {
	for i, layer := range d.Layers {
		var problem string
		switch {
		case (layer.Type == "image") != (layer.AssetID != ""):
			problem = "must have an assetId if it is an image, and only then"
		case (layer.Type == "text") != (layer.Text != ""):
			problem = "must have a text if it is a text, and only then"
		case layer.Type == "fill" && layer.Color == "":
			problem = "is a fill, and needs a color"
		case office.CheckColor(layer.Color) != nil:
			problem = "has a color that is not written as in #ff8800"
		case layer.AssetID != "" && !isAsset(layer.AssetID):
			return fault.New(fault.Invalid, "asset_unmanaged", "layers[%d] shows an image that is not one of this project's assets", i).
				Hint("'calternal action image-project add-asset' copies it in")
		default:
			continue
		}
		return fault.Invalidf("layers[%d] %s", i, problem)
	}
	return nil
}
