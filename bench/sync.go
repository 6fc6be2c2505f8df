package main

import "context"

func syncing(context.Context, *lab) ([]row, error) { return nil, nil }
