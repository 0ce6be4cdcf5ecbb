package testbed

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts runs the txtar scripts in dir, each in a bed. A script starts in the repository, with
// the shim on PATH and its own files in $WORK. Beyond testscript's commands it has:
//
//	setup SCRIPT         run bash without gitlatch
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
			"logged": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Value("bed").(*Bed).Logged(args[0], args[1])
			},
		},
		RequireExplicitExec: true,
	})
}
