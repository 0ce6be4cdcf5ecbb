package launch

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gitlatch/argv"
)

// git puts its exec path first on its children's PATH, so they miss the shim. For a command
// that runs the user's text, the exec path is swapped for a folder whose git is the shim.
// The shim swaps it back when it is entered again, so hooks and git's own children stay unseen.
const (
	execPathVariable = "GIT_EXEC_PATH"
	nestVariable     = "GITLATCH_NEST" // the fields of Nest, a line each
	pullVariable     = "GITLATCH_PULL"
)

// Nest is what a nested call knows about the call that it comes from.
type Nest struct {
	Event    string
	PID      int    // of that call's shim
	ExecPath string // git's own
	Rebase   string // the git folder, if that call is a rebase
	Pull     bool   // that call is a pull, whose merge or rebase the shim has to see
}

// Enter makes the git calls of the user's text reach the shim, by way of the folder standIn.
func (n Nest) Enter(inv *argv.Invocation, standIn string) *argv.Invocation {
	if inv.HasGlobal("--exec-path") {
		inv = inv.WithGlobals("--exec-path=" + standIn)
	}
	env := inv.Env.Set(nestVariable, strings.Join([]string{n.Event, strconv.Itoa(n.PID), n.ExecPath, n.Rebase}, "\n"))
	if n.Pull {
		env = env.Set(pullVariable, "1")
	}
	env = env.Set(execPathVariable, standIn)
	env = env.Set("PATH", n.ExecPath+":"+cmp.Or(env.Get("PATH"), "/usr/local/bin:/usr/bin:/bin"))
	return inv.WithEnv(env)
}

// InPull reports whether a call claims to come from a pull.
func InPull(env argv.Env) bool { return env.Get(pullVariable) != "" }

// LeaveNest returns the environment that a call would have had without Enter.
func LeaveNest(env argv.Env, standIn string) (argv.Env, Nest) {
	var nest Nest
	if fields := strings.SplitN(env.Get(nestVariable), "\n", 4); len(fields) == 4 {
		pid, _ := strconv.Atoi(fields[1])
		nest = Nest{Event: fields[0], PID: pid, ExecPath: fields[2], Rebase: fields[3], Pull: InPull(env)}
		env = env.Unset(nestVariable, pullVariable)
	}
	if env.Get(execPathVariable) == standIn {
		env = env.Unset(execPathVariable)
		if nest.ExecPath != "" {
			env = env.Set(execPathVariable, nest.ExecPath)
		}
	}
	if path := env.Get("PATH"); strings.Contains(path, standIn) {
		folders := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return dir == standIn })
		env = env.Set("PATH", strings.Join(folders, ":"))
	}
	return env, nest
}
