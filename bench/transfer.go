package main

import "context"

func largeTransfers(context.Context, *lab) ([]row, error) { return nil, nil }

func smallFiles(context.Context, *lab) ([]row, error) { return nil, nil }
