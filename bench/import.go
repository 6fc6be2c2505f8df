package main

import "context"

func importing(context.Context, *lab) ([]row, error) { return nil, nil }
