package main

import "context"

func daily(context.Context, *lab) ([]row, error) { return nil, nil }
