package main

import (
	_ "github.com/spillway/spillway/driver"
)
