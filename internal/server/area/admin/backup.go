package admin

import (
	"net/http"

	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
	"github.com/calternal/calternal/internal/server/storage/backup"
)

const backupType = "application/x-tar"

func downloadBackup(x *api.Exchange, _ *struct{}) error {
	if x.Caller.User.Role != auth.Owner {
		return forbidden("only the owner can take a backup, since it holds every Home")
	}
	return backup.Send(x.Request.Context(), x.Store, x.Attachment("calternal-backup.tar", backupType), http.NewResponseController(x.Writer).Flush)
}
