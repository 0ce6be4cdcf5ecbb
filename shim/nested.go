package shim

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/agent"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/proc"
)

// git puts its exec path first on its children's PATH, so they miss the shim. For a command
// that runs the user's text, the exec path is swapped for a folder whose git is the shim.
// The shim swaps it back when it is entered again, so hooks and git's own children stay unseen.
const (
	execPathVariable = "GIT_EXEC_PATH"
	nestVariable     = "GITLATCH_NEST" // the fields of nest, a line each
)

// nest is what a nested call knows about the call that it comes from.
type nest struct {
	event    string
	pid      string
	execPath string
	rebase   string // the git folder, if that call is a rebase
}

// runsUserText reports whether git may start commands that the user wrote.
func (c *Call) runsUserText() bool {
	switch inv := c.Inv; {
	case inv.Is("rebase"):
		return inv.On("exec", "interactive", "continue", "skip")
	case inv.Is("submodule", "submodule--helper"):
		return slices.Contains(inv.Rest(), "foreach")
	case inv.Is("bisect", "bisect--helper"):
		return slices.Contains(inv.Rest(), "run") || slices.Contains(inv.Rest(), "--bisect-run")
	}
	return c.external || c.Inv.Is("for-each-repo")
}

// withNesting makes the git calls of the user's text reach the shim.
func (c *Call) withNesting(inv *argv.Invocation, event string) *argv.Invocation {
	if !c.runsUserText() {
		return inv
	}
	execPath, standIn := c.execPath(), c.shim.Install.ExecDir
	if execPath == "" {
		return inv
	}
	fields := []string{event, strconv.Itoa(os.Getpid()), execPath, ""}
	if inv.Is("rebase") && c.Repo() != nil {
		fields[3] = c.Repo().GitDir
	}
	if inv.HasGlobal("--exec-path") {
		inv = inv.WithGlobals("--exec-path=" + standIn)
	}
	return inv.WithEnv(inv.Env.Set(nestVariable, strings.Join(fields, "\n")).Set(execPathVariable, standIn).
		Set("PATH", execPath+":"+cmp.Or(inv.Env.Get("PATH"), "/usr/local/bin:/usr/bin:/bin")))
}

// execPath returns git's, or "" if git rejects the global options and so runs nothing.
func (c *Call) execPath() string {
	return strings.TrimSpace(c.answer(c.Git.Ask("--exec-path"), 128, 129))
}

// leaveNest returns the environment that the call would have had without withNesting.
func (c *Call) leaveNest(env argv.Env) argv.Env {
	standIn := c.shim.Install.ExecDir
	fields := strings.SplitN(env.Get(nestVariable), "\n", 4)
	if len(fields) == 4 {
		c.nest = nest{fields[0], fields[1], fields[2], fields[3]}
		env = env.Unset(nestVariable)
	}
	if env.Get(execPathVariable) == standIn {
		if env = env.Unset(execPathVariable); c.nest.execPath != "" {
			env = env.Set(execPathVariable, c.nest.execPath)
		}
	}
	if path := env.Get("PATH"); strings.Contains(path, standIn) {
		env = env.Set("PATH", strings.Join(slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return dir == standIn }), ":"))
	}
	return env
}

// leftAlone reports whether a rebase or one of its hooks makes the call, and not an exec line.
// The variable proves nothing by itself: that rebase must be running above this process.
func (c *Call) leftAlone() bool {
	if c.nest.rebase == "" {
		return false
	}
	done, _ := files.Read(c.nest.rebase+"/rebase-merge/done", 64<<20, 0)
	steps := strings.Split(strings.TrimSpace(string(done)), "\n")
	if verb, _, _ := strings.Cut(strings.TrimSpace(steps[len(steps)-1]), " "); verb == "exec" || verb == "x" {
		return false
	}
	// A reword is the one commit whose gates git means to run.
	if c.nest.pid == strconv.Itoa(os.Getppid()) && c.Inv.Is("commit") && !c.Inv.Off("verify") {
		c.byGit = true
		return false
	}
	for ancestor := range proc.Ancestors() {
		if strconv.Itoa(ancestor.PID) == c.nest.pid {
			c.byGit = strings.HasPrefix(ancestor.Name, "git")
		}
	}
	return c.byGit
}

// byHook reports whether a hook makes the call. A hook's calls seldom reach the shim, but they do
// once it has loaded a login profile. An agent that a hook starts is guarded like any other.
func (c *Call) byHook() bool {
	var below proc.Process
	for ancestor := range proc.Ancestors() {
		if ancestor.Name == "git" && below.PID != 0 {
			args := below.Args()
			// A script's name comes after its interpreter's.
			return slices.ContainsFunc(args[:min(2, len(args))], func(arg string) bool {
				return filepath.Base(arg) != arg && files.Executable(c.shim.Install.HooksDir+"/"+filepath.Base(arg))
			}) && agent.Detect(argv.Env(below.Environ()).Get) == agent.Detect(c.Env.Get)
		}
		below = ancestor
	}
	return false
}

// checkStandIns refuses a call that needs a folder which the installation lacks: git would
// take a missing one for empty.
func (c *Call) checkStandIns() []Finding {
	if c.Ahead {
		return nil
	}
	needed := ""
	if c.runsUserText() {
		if c.execPath(); c.err != nil { // without it, the nested calls would go unseen
			return []Finding{unanswered("git", c.err)}
		}
		needed = c.shim.Install.ExecDir + "/git"
	} else if c.wantsRules() {
		if c.Config(); c.err != nil { // the stand-in must know where the real hooks are
			return []Finding{unanswered("policy", c.err)}
		}
		needed = c.shim.Install.HooksDir + "/reference-transaction"
	}
	if needed == "" || files.Executable(needed) {
		return nil
	}
	return []Finding{{Rule: "install", fixed: true, What: "gitlatch is not installed whole: " + needed + " is missing",
		Do: "Stop and tell the user: gitlatch must be installed again."}}
}
