package toolcall

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/agent/shell"
	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/layout"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

// unrevealed stands for an unknown part in what the shim's decision is given.
const unrevealed = "…"

// gitCall puts one git call to the shim's own decision. Only a refusal counts: the rest is left to the shim.
func (j *judge) gitCall(c shell.Command, captured bool) string {
	args := c.Args()
	inv := argv.Parse(args, nil)
	if c.Name() != "git" && !inv.Builtin() || c.Name() != "git" && inv.Command != c.Name()[len("git-"):] {
		j.stale = true // some other program, such as git-lfs
		return shell.Unknown
	}
	if inv.ReadOnly() && len(j.shim.Policy.Commands) == 0 && !captured {
		return shell.Unknown
	}
	request, revealed := j.request(c, inv)
	if j.record.ReadOnly && !inv.ReadOnly() {
		j.record.ReadOnly, j.record.Argv, j.record.Command = false, request.Args, inv.Command
	}
	guarded := guard.LooksAt(inv) || inv.Builtin() && !inv.ReadOnly() && !snapshot.Harmless(inv)
	if revealed && !j.newRepos && j.refused == nil {
		ruling := j.shim.Judge(request)
		guarded = ruling.Guarded() || ruling.Facts.Inv.Builtin() && ruling.Facts.MayDestroy()
		if ruling.Verdict == audit.Refuse {
			j.refused = ruling
		}
	}
	if guarded && missesShim(c) {
		j.tamper(guard.Finding{
			What:  text.Quote(request.Args[0]) + " here is not the git that this environment provides",
			Why:   "A call such as this one has to be checked and put on record.",
			Do:    "Run it as plain git, with PATH as it is:",
			Steps: []string{text.Command(append([]string{"git"}, argv.Parse(request.Args, nil).Args...)...)},
		}, request.Args, inv.Command)
	}
	j.stale = j.stale || !inv.ReadOnly()
	j.newRepos = j.newRepos || inv.Is("init", "clone")
	if captured && revealed && locatesRepo(inv) {
		out, err := j.shim.Open(request).Git.Ask(append([]string{inv.Command}, inv.Rest()...)...).Output()
		if err == nil {
			return out
		}
		if !git.Exited(err, 128, 129) {
			j.troubles = []guard.Finding{guard.Unanswered("git", err)}
		}
	}
	return shell.Unknown
}

// request also reports whether the line reveals which repository and which command are meant.
func (j *judge) request(c shell.Command, inv *argv.Invocation) (facts.Request, bool) {
	request := facts.Request{Dir: c.Dir, Env: j.Env, Event: j.record.ID, Preview: true, Line: &facts.Line{Env: j.Env, Stale: j.stale}}
	for _, arg := range c.Args() {
		request.Args = append(request.Args, strings.ReplaceAll(arg, shell.Unknown, unrevealed))
		request.Line.UnknownWords = request.Line.UnknownWords || !shell.Known(arg)
	}
	revealed := shell.Known(inv.Command+c.Dir+strings.Join(inv.Globals(), "")) && files.Exists(inv.Dir(c.Dir))
	// The line is not approved yet, so it chooses only the variables that guards judge: others,
	// such as PATH or LD_PRELOAD, would have the questions run a program of its choice.
	for _, name := range judgedVariables(c) {
		value, set := c.Lookup(name)
		if own, wasSet := j.Env.Lookup(name); set == wasSet && value == own {
			continue
		}
		request.Env = request.Env.Unset(name)
		if set && shell.Known(value) {
			request.Env = append(request.Env, name+"="+value)
		}
		revealed = revealed && (shell.Known(value) || !strings.HasPrefix(name, "GIT_") && name != "HOME")
	}
	// A program on the line's own PATH would win over an alias.
	return request, revealed && !inv.HasGlobal("--exec-path") && (inv.Builtin() || lookPath(c, "git-"+inv.Command) == "")
}

func judgedVariables(c shell.Command) []string {
	names := []string{"HOME", "XDG_CONFIG_HOME", "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_CONFIG",
		"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"}
	for n := 0; ; n++ {
		key := "GIT_CONFIG_KEY_" + strconv.Itoa(n)
		if _, set := c.Lookup(key); !set {
			break
		}
		names = append(names, key, "GIT_CONFIG_VALUE_"+strconv.Itoa(n))
	}
	return append(names, slices.DeleteFunc(c.Assigned(), func(name string) bool { return !hooks.MaySkip(name) })...)
}

// locatesRepo recognises the questions with which a line finds the git folder or the hooks.
func locatesRepo(inv *argv.Invocation) bool {
	return inv.Is("rev-parse") && len(inv.Rest()) <= 2 && slices.ContainsFunc(inv.Rest(), func(arg string) bool {
		return slices.Contains([]string{"--git-dir", "--git-common-dir", "--absolute-git-dir", "--git-path", "--show-toplevel"}, arg)
	}) && shell.Known(strings.Join(inv.Rest(), ""))
}

// missesShim reports whether the program that the line would start is certainly not the shim.
func missesShim(c shell.Command) bool {
	program := c.Words[0].Text
	if !strings.Contains(program, "/") {
		program = lookPath(c, program)
	} else if !filepath.IsAbs(program) {
		program = c.Dir + "/" + program
	}
	if !shell.Known(program) {
		return c.Name() != "git" // only git's exec path holds git-NAME programs
	}
	return files.Exists(program) && !isShim(program)
}

// lookPath returns the file that a name starts, "" if there is none, or shell.Unknown.
func lookPath(c shell.Command, name string) string {
	path, _ := c.Lookup("PATH")
	for _, folder := range filepath.SplitList(cmp.Or(path, shell.DefaultPath)) {
		if !shell.Known(folder) {
			return shell.Unknown
		}
		if found := files.Resolve(c.Dir, folder) + "/" + name; files.Executable(found) {
			return found
		}
	}
	return ""
}

func isShim(path string) bool {
	target, _ := filepath.EvalSymlinks(path)
	return strings.HasSuffix(target, layout.ShimSuffix)
}
