package toolcall

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/audit"
	"gitlatch/internal/files"
	"gitlatch/internal/layout"
	"gitlatch/internal/realgit"
	"gitlatch/internal/shell"
	"gitlatch/internal/text"
	"gitlatch/shim"
)

// unrevealed stands for an unknown part in what the shim's decision is given.
const unrevealed = "…"

// git puts one git call to the shim's own decision. A strip or a snapshot is left to the shim.
func (j *judge) git(c shell.Command, captured bool) string {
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
	guarded := shim.Guards(inv)
	key := strings.Join(append([]string{c.Dir}, request.Args...), "\x00")
	if revealed && !j.newRepos && j.denial == "" && !(j.judged[key] && slices.Equal(request.Env, j.lastEnv)) {
		decision := j.shim.Judge(request)
		j.judged[key], j.lastEnv, guarded = true, request.Env, decision.Guarded()
		if decision.Verdict == audit.Refuse {
			j.record.Argv, j.record.Cwd = request.Args, request.Dir
			decision.Describe(j.record)
			j.denial = decision.Message(j.record.ID)
		}
	}
	if guarded && missesShim(c) {
		j.tamper(shim.Finding{
			What:  text.Quote(request.Args[0]) + " here is not the git that this environment provides",
			Why:   "A call such as this one has to be checked and put on record.",
			Do:    "Run it as plain git, with PATH as it is:",
			Steps: []string{text.Command(append([]string{"git"}, argv.Parse(request.Args, nil).Args...)...)},
		}, request.Args, inv.Command)
	}
	j.stale = j.stale || !inv.ReadOnly()
	j.newRepos = j.newRepos || inv.Is("init", "clone")
	if captured && revealed && locatesRepo(inv) {
		if out, err := j.shim.Open(request).Git.Ask(append([]string{inv.Command}, inv.Rest()...)...).Output(); err == nil {
			return out
		}
	}
	return shell.Unknown
}

// request also reports whether the line reveals which repository and which command are meant.
func (j *judge) request(c shell.Command, inv *argv.Invocation) (shim.Request, bool) {
	request := shim.Request{Dir: c.Dir, Ahead: true, Stale: j.stale}
	for _, arg := range c.Args() {
		request.Args = append(request.Args, strings.ReplaceAll(arg, shell.Unknown, unrevealed))
		request.Vague = request.Vague || !shell.Known(arg)
	}
	revealed := shell.Known(inv.Command+c.Dir+strings.Join(inv.Globals(), "")) && files.Exists(c.Dir)
	for _, entry := range c.Env() {
		if shell.Known(entry) {
			request.Env = append(request.Env, entry)
		} else if strings.HasPrefix(entry, "GIT_CONFIG") || strings.HasPrefix(entry, "GIT_DIR=") || strings.HasPrefix(entry, "HOME=") {
			revealed = false
		}
	}
	// The questions go to the git that this process would find, never to one that the line names.
	request.Env = request.Env.Unset("LD_PRELOAD", "LD_LIBRARY_PATH", "LD_AUDIT", "GIT_EXEC_PATH").Set("PATH", cmp.Or(j.Env.Get("PATH"), shell.DefaultPath))
	return request, revealed && !inv.HasGlobal("--exec-path")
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
	switch {
	case !shell.Known(program):
		return c.Name() != "git" // only git's exec path holds git-NAME programs
	case strings.Contains(program, "/"):
		program = files.Resolve(c.Dir, program)
		return shell.Known(program) && files.Exists(program) && !isShim(program)
	}
	for _, folder := range filepath.SplitList(cmp.Or(c.Env().Get("PATH"), shell.DefaultPath)) {
		if !shell.Known(folder) {
			return c.Name() != "git"
		}
		if path := files.Resolve(c.Dir, folder) + "/" + program; files.Executable(path) {
			return !isShim(path)
		}
	}
	return false
}

func isShim(path string) bool {
	target, _ := filepath.EvalSymlinks(path)
	return strings.HasSuffix(target, layout.ShimSuffix)
}

// hosted refuses a commit that a service would make for a repository whose hooks are here.
func (j *judge) hosted(commit Hosted) {
	here := j.repoAt(j.Dir)
	if here == nil || len(here.Gates()) == 0 {
		return
	}
	isRemote := func(entry realgit.Entry) bool {
		url := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(entry.Value), "/"), ".git")
		_, field := realgit.Subsection(entry.Key, "remote")
		return strings.HasSuffix(field, "url") && strings.HasSuffix(strings.ReplaceAll(url, ":", "/"), "/"+strings.ToLower(commit.Repo))
	}
	// Only remotes that name a hosted repository can show that another one is meant.
	isHosted := func(entry realgit.Entry) bool {
		_, field := realgit.Subsection(entry.Key, "remote")
		return field == "url" && strings.Contains(entry.Value, ":")
	}
	if config := here.Config(); commit.Repo == "" || slices.ContainsFunc(config, isRemote) || !slices.ContainsFunc(config, isHosted) {
		j.tamper(shim.Finding{
			What: j.Tool + " would commit on the server, where this repository's hooks do not run",
			Why:  "The hooks hold checks that all work here has to pass.",
			Do:   "Change the files in the work tree, then git commit and git push.",
		}, nil, "")
	}
}
