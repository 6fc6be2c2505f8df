package registry

import "encoding/json"

// The operations that read the change log, which every event comes from.
const (
	ListChanges       = "list_changes"
	GetChangePosition = "get_change_position"
)

// The arguments that an event's filter may offer.
const (
	// FilterFolder keeps the changes at or below a path.
	FilterFolder = "folder"
	// FilterID keeps the changes of one item.
	FilterID = "id"
)

// EventDeclaration names the changes of one kind and type, whichever action made them.
type EventDeclaration struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Kind        string `json:"kind"`
	Type        string `json:"type"`
	// Filter lists the arguments that a subscriber may give.
	Filter []string `json:"filter"`
	// Payload lists the fields of a change that a subscriber gets.
	Payload []string `json:"payload"`
}

// Event is something that an action causes, and that an agent can poll for.
type Event struct {
	EventDeclaration

	InputSchema   json.RawMessage `json:"input_schema"`
	PayloadSchema json.RawMessage `json:"payload_schema"`
}
