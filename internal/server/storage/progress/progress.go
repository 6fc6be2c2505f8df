// Package progress lets long work tell whoever waits for it how far it has come.
package progress

import "context"

// Func is told that done of the total units of a step are finished. total is 0
// when it is not known.
type Func func(step string, done, total int)

type key struct{}

// With returns a context whose work reports to f.
func With(ctx context.Context, f Func) context.Context { return context.WithValue(ctx, key{}, f) }

// Report is cheap enough to call for every unit. step is a few plain words, such
// as "copying files". A request may call it only once it has read its whole body.
func Report(ctx context.Context, step string, done, total int) {
	if f, ok := ctx.Value(key{}).(Func); ok {
		f(step, done, total)
	}
}
