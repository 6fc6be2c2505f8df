package admin

import (
	"net/http"

	"github.com/calternal/calternal/internal/disk/backupdir"
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/backup"
	"github.com/calternal/calternal/internal/server/storage/memory"
)

const (
	archiveType = "application/x-tar"
	bytesType   = "application/octet-stream"
)

func mayBackUp(caller *auth.Caller) error {
	if caller.User.Role != auth.Owner {
		return forbidden("only the owner can take a backup, since it holds every Home")
	}
	return nil
}

func downloadBackup(x *api.Exchange, _ *struct{}) error {
	if err := mayBackUp(x.Caller); err != nil {
		return err
	}
	w := x.Attachment("calternal-backup.tar", archiveType)
	return backup.Send(x.Request.Context(), checker(x.Backend), w, http.NewResponseController(x.Writer).Flush)
}

func downloadBackupChanges(x *api.Exchange, _ *struct{}) error {
	if err := mayBackUp(x.Caller); err != nil {
		return err
	}
	ctx := x.Request.Context()
	release, err := memory.Buffer(ctx, min(max(x.Request.ContentLength, 0), backupdir.MaxRequest))
	if err != nil {
		return err
	}
	defer release()
	w := x.Attachment("calternal-backup-changes", bytesType)
	return backup.SendChanges(ctx, checker(x.Backend), x.Request.Body, w, http.NewResponseController(x.Writer).Flush)
}
