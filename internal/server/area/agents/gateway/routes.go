// Package gateway is how an agent runtime discovers and calls actions.
//
// A call passes the same eight steps in the same order, under either of its
// names, and reaches data only through the ordinary route. Its effect, its
// idempotency record and its audit row commit together or not at all, so neither
// a duplicate nor a crash repeats or hides one. An approval authorizes nothing by
// itself: the call is checked again when it resumes. The audit trail holds IDs,
// never content. Every record is committed before its reply leaves; that of a read,
// or of a call that was refused early, does not wait for the disk.
package gateway

import (
	"net/http"
	"reflect"

	"github.com/calternal/calternal/internal/server/access/idempotency"
	"github.com/calternal/calternal/internal/server/api"
)

const root = "/api/v1/actions"

// Area is the routes.
func Area() api.Area {
	manifest := api.Wire{JSON: reflect.TypeFor[ActionManifest](), Headers: []string{"ETag"}}
	manifests := &manifests{}
	calls := &keyedMutex{held: map[string]chan struct{}{}}
	return api.Area{Name: "gateway", Help: "The Action gateway for agent runtimes", Prune: api.InTransaction(Prune, idempotency.Prune), Routes: []api.Route{
		api.Raw(api.Op{ID: "get_manifest", Verb: "manifest", Method: http.MethodGet, Path: root + "/manifest",
			Help: "List the actions that your agents can call"}, manifest, manifests.forUser),
		api.Raw(api.Op{ID: "get_agent_manifest", Verb: "agent-manifest", Method: http.MethodGet, Path: root + "/agent-manifest",
			Help: "List the actions that this agent can call"}, manifest, manifests.forAgent),
		api.Raw(api.Op{ID: "call_action", Verb: "call", Method: http.MethodPost, Path: root + "/call", BodyLimit: maxCall,
			Help:        "Call an action as an agent",
			Description: "An action that fails is still HTTP 200: read status and error.code."},
			api.Wire{JSON: reflect.TypeFor[ActionResult](), Unchecked: true}, calls.serve),
		api.JSON(api.Op{ID: "confirm_action", Verb: "confirm", Method: http.MethodPost, Path: root + "/confirm/{confirmationId}",
			Help: "Approve a call that waits for you, and run it"},
			func(c *api.Call, in *Pending) (ActionResult, error) { return approve(c, in.ID) }),
		api.JSON(api.Op{ID: "reject_action", Verb: "reject", Method: http.MethodPost, Path: root + "/confirm/{confirmationId}/reject",
			Help: "Refuse a call that waits for you"},
			func(c *api.Call, in *Pending) (ActionResult, error) { return reject(c, in.ID) }),
		api.JSON(api.Op{ID: "list_audit", Verb: "audit", Method: http.MethodGet, Path: root + "/audit",
			Help:    "List what your agents have called, newest first",
			Columns: []string{"at", "agentName", "action", "subAction", "resourceId", "status", "errorCode", "dryRun"}}, listAudit),
	}}
}

// Pending names a call that waits for approval.
type Pending struct {
	ID string `path:"confirmationId" doc:"From the call's result" example:"t4kq7zm2xw5hrb3n"`
}
