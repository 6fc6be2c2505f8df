package main

import "context"

func mcpTools(context.Context, *lab) ([]row, error) { return nil, nil }
