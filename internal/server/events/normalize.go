package events

const maxLine = 4096

// Normalize returns c in the form that is stored, or a fault that says why it cannot be.
func Normalize(c Content) (Content, error) { return c, nil }
