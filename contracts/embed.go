// Package contracts holds the files that the client and the server share. They
// are strings in the binary's read-only data, so they cost nothing until read.
package contracts

import _ "embed" // for go:embed

//go:generate go run ../tools/contract --dir .

// Actions is the generated registry.
//
//go:embed actions.json
var Actions string

// Policy declares what each operation requires of its caller.
//
//go:embed action-policy.json
var Policy string

// Authority adds reviewed requirements to Policy.
//
//go:embed action-authority.json
var Authority string

// Events declares what each operation can be watched for.
//
//go:embed action-events.json
var Events string
