package facts

import (
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/agent"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/proc"
	"gitlatch/shim/launch"
)

// caller is what has been found out about who makes the call.
type caller struct {
	asked bool
	agent bool
}

// ByAgent reports whether an agent makes the call, and not a person or a person's tool.
func (f *Facts) ByAgent() bool {
	if !f.caller.asked {
		f.caller = caller{asked: true, agent: f.Line != nil || agent.Caller(f.Env).Name != ""}
	}
	return f.caller.agent
}

// Typed reports whether the caller wrote a part of the call. It did not if the part comes from
// the environment that its shell started with.
func (f *Facts) Typed(part argv.Part) bool {
	if part.OnCommandLine() {
		return true
	}
	if f.Line != nil {
		return !part.In(argv.Parse([]string{"git"}, f.Line.Env))
	}
	// Gemini CLI gives every shell an empty hooks path, and hides the config files.
	fromGemini := slices.ContainsFunc(f.Inv.Overrides(), func(p argv.Part) bool {
		return p.Key == hooks.PathKey && p.Value == "" && !p.OnCommandLine()
	})
	if fromGemini && (!part.IsVariable() || isConfigFile(part)) {
		return false
	}
	for parent := range proc.Ancestors() {
		return !part.In(argv.Parse([]string{"git"}, parent.Environ()))
	}
	return true
}

// RunsUserText reports whether git may start commands that the user wrote.
func (f *Facts) RunsUserText() bool {
	switch inv := f.Inv; {
	case inv.Is("rebase"):
		return inv.On("exec", "interactive", "continue", "skip")
	case inv.Is("submodule", "submodule--helper"):
		return slices.Contains(inv.Rest(), "foreach")
	case inv.Is("bisect", "bisect--helper"):
		return slices.Contains(inv.Rest(), "run") || slices.Contains(inv.Rest(), "--bisect-run")
	}
	return f.external || f.Inv.Is("for-each-repo")
}

// ExecPath returns git's, or "" if git rejects the global options and so runs nothing.
func (f *Facts) ExecPath() string {
	return strings.TrimSpace(f.Answer(f.Git.Ask("--exec-path"), 128, 129))
}

// ByRebase reports whether a rebase or one of its hooks makes the call, and not an exec line.
// The variable proves nothing by itself: that rebase must be running above this process.
func (f *Facts) ByRebase() bool {
	if f.Nest.Rebase == "" {
		return false
	}
	done, _ := files.Read(f.Nest.Rebase+"/rebase-merge/done", 64<<20, 0)
	steps := strings.Split(strings.TrimSpace(string(done)), "\n")
	verb, _, _ := strings.Cut(strings.TrimSpace(steps[len(steps)-1]), " ")
	if verb == "exec" || verb == "x" {
		return false
	}
	for ancestor := range proc.Ancestors() {
		if ancestor.PID == f.Nest.PID {
			return strings.HasPrefix(ancestor.Name, "git")
		}
	}
	return false
}

// IsReword reports whether a call by a rebase is the one commit whose gates git means to run.
func (f *Facts) IsReword() bool {
	for parent := range proc.Ancestors() {
		return parent.Name == "git" && f.Inv.Is("commit") && !f.Inv.Off("verify")
	}
	return false
}

// CallerDir returns the folder that the caller is in, from which the steps of a prompt have to work.
func (f *Facts) CallerDir() string {
	if f.Inside != nil {
		return f.Inside.CallerDir
	}
	return f.Dir
}

// ByHook reports whether one of the repository's hooks makes the call. A hook's calls seldom reach
// the shim, but they do once it has loaded a login profile. A script is a hook only if it is the
// very file that git runs as one, and an agent that a hook starts is guarded like any other.
func (f *Facts) ByHook() bool {
	if f.Preview || f.Inside != nil || f.Nest.Event != "" || f.KnownRepo() == nil {
		return false
	}
	var below proc.Process
	for ancestor := range proc.Ancestors() {
		if ancestor.Name == "git" && below.PID != 0 {
			args := below.Args()
			// A script's name comes after its interpreter's.
			isHook := slices.ContainsFunc(args[:min(2, len(args))], f.isHookFile)
			return isHook && agent.Detect(argv.Env(ancestor.Environ()).Get) == agent.Detect(f.Env.Get)
		}
		below = ancestor
	}
	return false
}

func (f *Facts) isHookFile(path string) bool {
	hook := filepath.Join(f.Configured().Folder.Path, filepath.Base(path))
	return launch.InRelay(path) || files.Executable(hook) && files.Same(hook, files.Resolve(f.Repo().Root(), path))
}
