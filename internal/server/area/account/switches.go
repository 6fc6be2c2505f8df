package account

import (
	"github.com/calternal/calternal/internal/server/access/auth"
	"github.com/calternal/calternal/internal/server/api"
)

// Access is a user's switches beside the server's. A surface works only when
// both are on.
type Access struct {
	auth.Switches
	Server auth.Switches `json:"server" doc:"What the administrators allow"`
}

func getSwitches(c *api.Call, _ *struct{}) (access Access, err error) {
	if access.Switches, err = auth.SwitchesOf(c.Tx, c.Caller.User.Key); err == nil {
		access.Server, err = auth.SwitchesOf(c.Tx, auth.WholeServer)
	}
	return access, err
}

func setSwitches(c *api.Call, in *struct{ Body auth.SwitchChanges }) (Access, error) {
	if _, err := in.Body.Apply(c.Tx, c.Caller.User.Key); err != nil {
		return Access{}, err
	}
	return getSwitches(c, nil)
}
