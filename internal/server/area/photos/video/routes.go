// Package video has the routes that stream a Home's videos as HLS.
//
// The first read of a playlist asks for a job, which converts the whole video
// with ffmpeg. A rendition appears whole or not at all, and belongs to one
// content, so a player never mixes the segments of two revisions.
package video

import (
	"context"
	"errors"
	"io/fs"
	"net/http"

	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/fault"
	"github.com/calternal/calternal/internal/server/service/media"
	"github.com/calternal/calternal/internal/server/storage/jobs"
	"github.com/calternal/calternal/internal/server/storage/store"
)

const renditions media.Cache = "videos"

const (
	playlistType = "application/vnd.apple.mpegurl"
	segmentType  = "video/mp2t"
	retryAfter   = "2"
)

// Area returns the video routes.
func Area() api.Area {
	const hls = "/api/v1/photos/{id}/hls/"
	playlistWire := media.Wire(playlistType)
	playlistWire.Headers = append(playlistWire.Headers, "Retry-After")
	return api.Area{Name: "photos", Job: job, Prune: prune, Routes: []api.Route{
		api.Raw(api.Op{ID: "get_video_playlist", Verb: "playlist", Method: http.MethodGet, Path: hls + playlistName,
			Help:        "Read a video's HLS playlist",
			Description: "It needs ffmpeg on the server. The reply is 202, with Retry-After, while the video is being prepared; --local waits instead."},
			playlistWire, playlist),
		api.Raw(api.Op{ID: "get_video_segment", Verb: "segment", Method: http.MethodGet, Path: hls + "{segment}",
			Help: "Read one segment of a video's HLS playlist"}, media.Wire(segmentType), segment),
	}}
}

// prune removes the renditions of content that is gone.
func prune(ctx context.Context, b *api.Backend) error { return renditions.Prune(ctx, b.Store) }

func open(x *api.Exchange, id string) (file *media.File, err error) {
	err = x.Snapshot(func(c *api.Call) error {
		file, err = media.Find(c.Home, id)
		return err
	})
	if err == nil && !file.Format.IsVideo() {
		defer file.Close()
		return nil, fault.New(fault.Invalid, "not_a_video", "%q is an image, not a video", file.Item.Path).
			Hint("'calternal action photos timeline --kind video' lists the videos")
	}
	return file, err
}

func playlist(x *api.Exchange, in *struct {
	media.ByID
	api.Ranged
}) error {
	file, err := open(x, in.ID)
	if err != nil {
		return err
	}
	defer file.Close()
	made := renditionOf(x.Store, file)
	if answered, err := made.answer(x, file); answered {
		return err
	}
	if _, err := media.FFmpeg(); err != nil {
		return err
	}
	// Queueing the job is the only write that this read route makes. It changes nothing
	// in the Home.
	ctx := x.Request.Context()
	err = x.Store.Write(ctx, func(tx *store.Tx) error {
		return jobs.Enqueue(tx, jobName, request{User: x.Caller.User.Key, ID: file.Item.ID})
	})
	if err != nil {
		return err
	}
	if x.Caller.Local {
		// This process ends with its reply, and no server may be there to do the work.
		jobs.New(x.Store, x.Log, job(x.Backend)).Drain(ctx)
		if answered, err := made.answer(x, file); answered {
			return err
		}
	}
	x.Writer.Header().Set("Retry-After", retryAfter)
	x.Writer.WriteHeader(http.StatusAccepted)
	return nil
}

// answer sends the playlist if it is ready, or returns the error if conversion
// failed. It reports false if neither has happened yet.
func (r rendition) answer(x *api.Exchange, file *media.File) (answered bool, err error) {
	if err := media.Serve(x, r.file(playlistName), playlistType); !errors.Is(err, fs.ErrNotExist) {
		return true, err
	}
	if r.failed() {
		return true, file.Unplayable()
	}
	return false, nil
}

func segment(x *api.Exchange, in *struct {
	media.ByID
	Segment string `path:"segment" pattern:"^[0-9a-f]{12}-[0-9]{5,9}\\.ts$" doc:"A segment's name, as the playlist gives it" example:"5d41402abc4b-00000.ts"`
	api.Ranged
}) error {
	file, err := open(x, in.ID)
	if err != nil {
		return err
	}
	defer file.Close()
	err = media.Serve(x, renditionOf(x.Store, file).file(in.Segment), segmentType)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Missing("%q has no segment %q", file.Item.Path, in.Segment).Hint("read its playlist again")
	}
	return err
}
