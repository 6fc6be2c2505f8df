package main

import "errors"

func checkContract(string, bool) error { return errors.New("the contract check is not written yet") }
