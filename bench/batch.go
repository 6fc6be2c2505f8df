package main

import "context"

func batches(context.Context, *lab) ([]row, error) { return nil, nil }
