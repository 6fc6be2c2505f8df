package main

import "context"

func load(context.Context, *lab) ([]row, error) { return nil, nil }
