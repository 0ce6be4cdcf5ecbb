package hooks

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

func TestIdle(t *testing.T) {
	for script, want := range map[string]bool{
		"":                                   true,
		"#!/bin/sh\r\n# lint\r\nexit 0\r\nx": true,
		"#!/bin/true\nnpm test":              true,
		"set -e; echo skipped >&2 && exit\nnpm test":    true,
		". \"$(dirname \"$0\")/_/husky.sh\"\nexit 0\nx": true,
		"import sys\nsys.exit(0)\nlint()":               true,
		"npm test\nexit 0":                              false,
		"exit 1":                                        false,
		"[ -n \"$CI\" ] && exit 0\nnpm test":            false,
		"echo ran >> log":                               false,
		"echo $(lint)":                                  false,
		"import lint":                                   false,
		"echo 'a; exit 0; b'\nnpm test":                 false,
		"echo \"one\nexit 0\n\"\nnpm test":              false,
	} {
		if Idle(script) != want {
			t.Errorf("Idle(%q) = %v", script, !want)
		}
	}
}

// A wrong "idle" would refuse an honest commit, so the shell must agree with each.
func TestIdle_neverWhenTheShellChecks(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"exit 0", "exit", "true", ":", "echo hi", "echo 'x", "y'", "# note", "set -e", "exit 7", "\n", "\n", "; ", " && ", " || ", " \\\n", " "}
	idle := 0
	for range 1500 {
		var script strings.Builder
		for range 1 + random.IntN(6) {
			script.WriteString(pieces[random.IntN(len(pieces))])
		}
		if script.WriteString("\nexit 7\n"); Idle(script.String()) {
			idle++
			cmd := exec.Command("sh", "-c", script.String())
			_ = cmd.Run()
			if cmd.ProcessState.ExitCode() == 7 {
				t.Fatalf("%q reaches its check", script.String())
			}
		}
	}
	if idle < 20 {
		t.Fatalf("only %d scripts were idle", idle)
	}
}

func FuzzScript(f *testing.F) {
	f.Add("#!/bin/sh\necho a; exit 0 # b\nskip: true")
	f.Fuzz(func(t *testing.T, script string) {
		Idle(script)
		if !Idle("exit 0\n"+script) || Idle("lint\n"+script) || !CanEndHook(script+"\nHUSKY=0") {
			t.Fatalf("the first line does not decide for %q", script)
		}
	})
}
