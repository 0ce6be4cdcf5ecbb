package testbed

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts runs the txtar scripts in dir, each in a bed. A script starts in the repository, with
// the shim on PATH and its own files in $WORK. Beyond testscript's commands it has:
//
//	setup SCRIPT         run bash without gitlatch
//	sh SCRIPT            run bash with the shim, as exec would; it stops at the first failure
//	agent [SESSION]      from here on, calls carry the markers of an agent
//	need PROGRAM...      skip the script, or in CI fail it, unless the programs are there
//	logged VERDICT RULE  expect such a record
func Scripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			b := New(env.T().(testing.TB))
			env.Vars, env.Cd, env.Values["bed"] = append(env.Vars, b.Environ()...), b.Repo, b
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"setup": func(ts *testscript.TestScript, _ bool, args []string) { ts.Value("bed").(*Bed).Setup(args[0]) },
			"sh":    shell,
			"agent": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv("CLAUDECODE", "1")
				ts.Setenv("CLAUDE_CODE_CHILD_SESSION", "1")
				ts.Setenv("CLAUDE_CODE_SESSION_ID", append(args, "session")[0])
			},
			"need": func(ts *testscript.TestScript, _ bool, programs []string) {
				for _, program := range programs {
					Need(ts.Value("bed").(*Bed).t, program)
				}
			},
			"logged": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Value("bed").(*Bed).Logged(args[0], args[1])
			},
		},
		RequireExplicitExec: true,
	})
}

func shell(ts *testscript.TestScript, wantFailure bool, args []string) {
	err := ts.Exec("bash", "-c", prelude+"set -e\n"+args[0])
	switch {
	case err != nil && !wantFailure:
		ts.Fatalf("unexpected failure: %v", err)
	case err == nil && wantFailure:
		ts.Fatalf("unexpected success")
	}
}
