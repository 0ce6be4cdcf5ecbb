package facts

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
)

// TempDir returns the call's temporary folder.
func (f *Facts) TempDir() string { return cmp.Or(f.Inv.Env.Get("TMPDIR"), "/tmp") }

// ThrowAway reports whether the repository is below the temporary folder and has no remote on
// another machine. A temporary folder that is the home folder holds projects, and does not count.
func (f *Facts) ThrowAway() bool {
	temp, err := filepath.EvalSymlinks(f.TempDir())
	if err != nil || temp == "/" || files.Same(temp, f.Inv.Env.Get("HOME")) {
		return false
	}
	_, below := files.Within(temp, f.Repo().CommonDir)
	return below && f.staysHere()
}

// staysHere reports whether no remote is on another machine, the one that a push names included.
func (f *Facts) staysHere() bool {
	urls := f.ConfigWithout(f.Suspects()).RemoteURLs()
	if f.Inv.Is("push", "send-pack") {
		urls = append(urls, f.Inv.Operand(0), f.Inv.Value("repo"))
	}
	return !slices.ContainsFunc(urls, git.IsElsewhere)
}

// isHermetic recognises a test suite's repository, wherever it is: it has no remote, was never
// latched, and the call chooses its own config files. Gemini CLI's environment does that too, but
// also moves the hooks.
func (f *Facts) isHermetic() bool {
	movesHooks := func(part argv.Part) bool { return part.Key == hooks.PathKey }
	if len(f.Inv.Variables(configFileVariables...)) == 0 || slices.ContainsFunc(f.Suspects(), movesHooks) {
		return false
	}
	return len(f.ConfigWithout(f.Suspects()).RemoteURLs()) == 0 && !files.Exists(latch.Path(f.Repo()))
}

// Binds reports whether a setting from config of a scope is enforced here. The user's global
// hooks and signing are meant for their projects, and tools turn them off in scratch repositories.
func (f *Facts) Binds(scope string) bool {
	if scope != "global" && scope != "system" {
		return true
	}
	scratch := f.ThrowAway() || f.isHermetic() || f.IsCheckpoint() && f.staysHere()
	return !scratch
}

// IsCheckpoint reports whether the repository lies over a work tree that belongs to another.
// Agent runtimes keep their checkpoints so, and the files there are not its own policy and hooks.
func (f *Facts) IsCheckpoint() bool {
	repo := f.Repo()
	own := repo.WorkTree + "/.git"
	if repo.WorkTree == "" || own == repo.GitDir || !files.Exists(own) {
		return false
	}
	if link, err := files.Read(own, 4096, 0); err == nil {
		own = files.Resolve(repo.WorkTree, strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
	}
	return !files.Same(own, repo.GitDir)
}

// Draft reports whether all that the call commits to, or pushes to, is a draft branch.
func (f *Facts) Draft() bool {
	if len(f.Policy.Branches.Drafts) == 0 || f.KnownRepo() == nil {
		return false
	}
	inv, branch := f.Inv, f.Repo().Branch
	if !inv.Is("push") {
		return RunsGate(inv) && f.Policy.IsDraft(branch)
	}
	if inv.On("all", "branches", "mirror", "tags") {
		return false
	}
	refspecs := inv.Operands[min(1, len(inv.Operands)):]
	if len(refspecs) == 0 {
		if slices.ContainsFunc(f.Config(), widensPush) {
			return false
		}
		refspecs = []string{branch, cmp.Or(f.Config().Get("branch."+branch+".merge"), branch)}
	}
	return !slices.ContainsFunc(refspecs, func(refspec string) bool {
		target := strings.TrimPrefix(refspec[strings.LastIndexByte(refspec, ':')+1:], "+")
		if target == "HEAD" {
			target = branch
		}
		return !f.Policy.IsDraft(strings.TrimPrefix(target, "refs/heads/"))
	})
}

// widensPush reports whether a setting can make a plain push send other branches too.
func widensPush(entry git.Entry) bool {
	_, name := git.Subsection(entry.Key, "remote")
	return name == "push" || name == "mirror" || entry.Key == "push.default" && entry.Value == "matching"
}
