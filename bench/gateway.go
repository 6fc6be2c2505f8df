package main

import "context"

func gateway(context.Context, *lab) ([]row, error) { return nil, nil }
