package main

import (
	"context"
	"errors"
)

func openWebMCP(context.Context, *user) (surface, error) {
	return nil, errors.New("the webmcp surface is not written yet")
}
