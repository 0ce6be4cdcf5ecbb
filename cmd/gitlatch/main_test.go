package main

import (
	"testing"

	"gitlatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestScripts(t *testing.T) { testbed.Scripts(t, "testdata") }
