package rules

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

// Work is what the rules judge.
type Work struct {
	Commits []Commit // newest first
	Net     *Commit  // all of them as one, if a later commit can make up for an earlier one

	Branches []string // that it is committed on or pushed to
	IsDraft  func(branch string) bool
}

// Commit is a commit, or the index. Only what is new to all that it builds on is its own.
type Commit struct {
	ID      string // empty for the index
	Parents []string
	Brought []string // other commits that it takes lines from, such as the one that is picked
	Excused bool     // only secrets count, which whoever let it past may not have seen

	net bool // the parent is not its real one
}

// span returns the nth comparison that tells what is the commit's own.
func (c Commit) span(n int) (span, bool) {
	bases := slices.Concat(c.Parents, c.Brought)
	if len(c.Parents) == 0 {
		bases = slices.Insert(bases, 0, "")
	}
	if n >= len(bases) {
		return span{}, false
	}
	return span{base: bases[n], tip: c.ID, root: len(c.Parents) == 0 && !c.net, merged: 0 < n && n < len(c.Parents)}, true
}

// Staged returns the commit that could be made now. It has no message yet.
func Staged(client git.Client, repo *git.Repo) (Work, error) {
	merging, err := files.Read(repo.GitDir+"/MERGE_HEAD", 1<<20, 0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Work{}, err
	}
	commit := Commit{Parents: strings.Fields(repo.Head + " " + string(merging))}
	commit.Brought, err = broughtIn(client, repo)
	return Work{Commits: []Commit{commit}, Branches: strings.Fields(repo.Branch)}, err
}

// broughtIn returns the commits whose lines an unfinished pick, rebase or squash brings along.
func broughtIn(client git.Client, repo *git.Repo) ([]string, error) {
	var names []string
	// With the reftable format these are not files.
	if files.Exists(repo.GitDir+"/CHERRY_PICK_HEAD") || files.Exists(repo.GitDir+"/REVERT_HEAD") || files.Exists(repo.CommonDir+"/reftable") {
		names = append(names, "CHERRY_PICK_HEAD", "REVERT_HEAD^")
	}
	if files.Exists(repo.GitDir+"/rebase-merge") || files.Exists(repo.GitDir+"/rebase-apply") {
		names = append(names, "REBASE_HEAD")
	}
	message, _ := files.Read(repo.GitDir+"/SQUASH_MSG", 4096, 0) // without it, more is judged
	if _, squashed, ok := strings.Cut(string(message), "\ncommit "); ok {
		names = append(names, strings.Fields(squashed + " none")[0])
	}
	var commits []string
	for _, name := range names {
		commit, err := client.Peel(name, "commit")
		if err != nil {
			return nil, err
		}
		commits = append(commits, strings.Fields(commit)...)
	}
	return commits, nil
}

// Series returns commits that lead from some bases to a tip.
func Series(tip string, commits []Commit, bases []string) Work {
	work := Work{Commits: commits}
	if len(commits) > 1 || len(commits) == 1 && commits[0].ID != tip {
		first := min(1, len(bases))
		work.Net = &Commit{ID: tip, Parents: bases[:first], Brought: bases[first:], net: true}
	}
	return work
}

// list returns the commits that rev-list finds, and those just beyond them if it is asked for the boundary.
func list(client git.Client, args ...string) (commits []Commit, boundary []string, err error) {
	out, err := client.Output(slices.Concat([]string{"rev-list", "--parents"}, args, []string{"--"})...)
	for _, line := range git.Split(out, "\n") {
		ids := strings.Fields(line)
		if base, isBoundary := strings.CutPrefix(ids[0], "-"); isBoundary {
			boundary = append(boundary, base)
		} else {
			commits = append(commits, Commit{ID: ids[0], Parents: ids[1:]})
		}
	}
	return commits, boundary, err
}

// Range returns the work of BASE..TIP or BASE...TIP, and the commits that its policy comes from:
// the tip, and then all that it builds on.
func Range(client git.Client, repo *git.Repo, revisions string) (work Work, ends []string, err error) {
	from, to, isRange := strings.Cut(revisions, "..")
	if !isRange {
		return work, nil, fmt.Errorf("%q is not a range: write BASE..TIP, as in %s..HEAD", revisions, revisions)
	}
	to = cmp.Or(strings.TrimPrefix(to, "."), "HEAD")
	cuts, err := shallowCuts(repo)
	if err != nil {
		return work, nil, err
	}
	for _, name := range []string{to, cmp.Or(from, "HEAD")} {
		commit, err := client.Peel(name, "commit")
		switch {
		case err != nil:
			return work, nil, err
		case commit == "" && len(cuts) > 0:
			return work, nil, shallow(name)
		case commit == "":
			return work, nil, fmt.Errorf("%q is no commit of this clone", name)
		}
		ends = append(ends, commit)
	}
	commits, bases, err := list(client, "--topo-order", "--boundary", ends[0], "^"+ends[1])
	if err != nil || len(commits) == 0 {
		return work, nil, err
	}
	if reaches(commits, cuts) {
		return work, nil, shallow(from)
	}
	if len(bases) > 1 {
		out, err := client.Output(append([]string{"merge-base", "--independent"}, bases...)...)
		if err != nil {
			return work, nil, err
		}
		bases = strings.Fields(out)
	}
	return Series(ends[0], commits, bases), append(ends, bases...), nil
}

// Unpushed returns the local branch that a range ends at, if it has commits that no remote has.
// Once a remote has them all, as in CI, the name says nothing about where they were made.
func Unpushed(client git.Client, revisions string) ([]string, error) {
	_, to, _ := strings.Cut(revisions, "..")
	out, err := client.Output("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", cmp.Or(strings.TrimPrefix(to, "."), "HEAD"))
	ref := strings.TrimSpace(out)
	branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
	if err != nil || !isBranch {
		return nil, err
	}
	commits, _, err := list(client, "--max-count=1", ref, "--not", "--remotes")
	if len(commits) == 0 {
		return nil, err
	}
	return []string{branch}, err
}

// shallowCuts returns the commits whose parents a shallow clone lacks. Each would seem to add every line.
func shallowCuts(repo *git.Repo) ([]string, error) {
	cuts, err := files.Read(repo.CommonDir+"/shallow", 16<<20, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(cuts)), err
}

func reaches(commits []Commit, cuts []string) bool {
	return slices.ContainsFunc(commits, func(c Commit) bool { return len(c.Parents) == 0 && slices.Contains(cuts, c.ID) })
}

func shallow(name string) error {
	fetch := "git fetch --unshallow"
	if remote, branch, ok := strings.Cut(name, "/"); ok && !strings.ContainsAny(name, "~^") {
		fetch += " " + text.Command(remote, "+refs/heads/"+branch+":refs/remotes/"+name)
	}
	return fmt.Errorf("this clone is shallow, and does not reach back to %s\nfetch the history first: %s", name, fetch)
}

// History returns the last commits, each to be judged alone. Commits do not say which branch they
// were made on, so it has the names of all branches.
func History(client git.Client, repo *git.Repo, count int) (Work, error) {
	if repo.Head == "" {
		return Work{}, nil
	}
	commits, _, listErr := list(client, fmt.Sprint("--max-count=", count), repo.Head)
	cuts, cutsErr := shallowCuts(repo)
	refs, refsErr := client.Output("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
	if err := cmp.Or(listErr, cutsErr, refsErr); err != nil {
		return Work{}, err
	}
	if reaches(commits, cuts) {
		return Work{}, shallow(fmt.Sprint("HEAD~", count))
	}
	var branches []string
	for _, ref := range git.Split(refs, "\n") {
		name, isLocal := strings.CutPrefix(ref, "refs/heads/")
		if !isLocal {
			_, name, _ = strings.Cut(strings.TrimPrefix(ref, "refs/remotes/"), "/")
		}
		if name != "HEAD" && name != "" {
			branches = append(branches, name)
		}
	}
	slices.Sort(branches)
	return Work{Commits: commits, Branches: slices.Compact(branches)}, nil
}
