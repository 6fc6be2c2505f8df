package main

import "context"

func mailboxes(context.Context, *lab) ([]row, error) { return nil, nil }
