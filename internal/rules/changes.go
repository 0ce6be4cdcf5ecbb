package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

// Staged returns the change that a commit would make now.
func Staged(client git.Client, repo *git.Repo) (Change, error) {
	merging, _ := files.Read(repo.GitDir+"/MERGE_HEAD", 1<<20, 0)
	brought, err := broughtIn(client, repo)
	if repo.Head == "" {
		return Change{}, err
	}
	return Change{Bases: slices.Concat([]string{repo.Head}, strings.Fields(string(merging)), brought)}, err
}

// Committed returns the change of a commit that git is about to put on the branch.
func Committed(client git.Client, repo *git.Repo, commit string) (Change, error) {
	parents, err := client.Parents(commit)
	brought, problem := broughtIn(client, repo)
	return Change{Tip: commit, Bases: append(parents, brought...)}, cmp.Or(err, problem)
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
	message, _ := files.Read(repo.GitDir+"/SQUASH_MSG", 4096, 0)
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

// since returns the net change of the commits that tip has and the known ones lack,
// so that a violation which a later commit fixed passes. Without any, Tip is empty.
func since(client git.Client, tip string, known ...string) (change Change, commits []string, err error) {
	out, err := client.Output(slices.Concat([]string{"rev-list", "--ignore-missing", "--boundary", tip, "--not"}, known, []string{"--"})...)
	for _, line := range strings.Fields(out) {
		if base, isBoundary := strings.CutPrefix(line, "-"); isBoundary {
			change.Bases = append(change.Bases, base)
		} else {
			change.Tip, commits = tip, append(commits, line)
		}
	}
	if len(change.Bases) > 1 && err == nil {
		out, err = client.Output(append([]string{"merge-base", "--independent"}, change.Bases...)...)
		change.Bases = strings.Fields(out)
	}
	return change, commits, err
}

// Pushed returns what a push would add to the remotes.
func Pushed(client git.Client, updates []git.Update) ([]Change, error) {
	var changes []Change
	seen := map[string]bool{}
	for _, update := range updates {
		local, remote := update.New, cmp.Or(update.Old, "refs/none")
		if local == "" || seen[local] {
			continue
		}
		seen[local] = true
		tip, err := client.Peel(local, "commit")
		if err != nil {
			return nil, err
		} else if tip == "" {
			continue
		}
		change, _, err := since(client, tip, remote, "--remotes")
		if err != nil {
			return nil, err
		}
		// After a rebase, the remote has these lines in other commits.
		if old, _ := client.Peel(remote, "commit"); old != "" && !slices.Contains(change.Bases, old) {
			change.Bases = append(change.Bases, old)
		}
		if change.Tip != "" {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Range returns the change of BASE..TIP or BASE...TIP, and the commit that BASE names.
func Range(client git.Client, repo *git.Repo, revisions string) (change Change, base string, err error) {
	from, to, isRange := strings.Cut(revisions, "..")
	if !isRange {
		return change, "", fmt.Errorf("%q is not a range: write BASE..TIP, as in %s..HEAD", revisions, revisions)
	}
	cut, _ := files.Read(repo.CommonDir+"/shallow", 16<<20, 0)
	ends := []string{cmp.Or(from, "HEAD"), cmp.Or(strings.TrimPrefix(to, "."), "HEAD")}
	for i, name := range ends {
		if ends[i], err = client.Peel(name, "commit"); err != nil {
			return change, "", err
		} else if ends[i] == "" && len(cut) > 0 {
			return change, "", shallow(name)
		} else if ends[i] == "" {
			return change, "", fmt.Errorf("%q is no commit of this clone", name)
		}
	}
	change, commits, err := since(client, ends[1], ends[0])
	roots := strings.Fields(string(cut))
	if slices.ContainsFunc(commits, func(commit string) bool { return slices.Contains(roots, commit) }) {
		return change, "", shallow(from)
	}
	return change, ends[0], err
}

func shallow(name string) error {
	fetch := "git fetch --unshallow"
	if remote, branch, ok := strings.Cut(name, "/"); ok && !strings.ContainsAny(name, "~^") {
		fetch += " " + text.Command(remote, "+refs/heads/"+branch+":refs/remotes/"+name)
	}
	return fmt.Errorf("this clone is shallow, and does not reach back to %s\nfetch the history first: %s", name, fetch)
}

// History returns the changes of the last commits, newest first.
func History(client git.Client, repo *git.Repo, count int) ([]Change, error) {
	if repo.Head == "" {
		return nil, nil
	}
	out, err := client.Output("rev-list", "--parents", fmt.Sprint("--max-count=", count), repo.Head, "--")
	cut, _ := files.Read(repo.CommonDir+"/shallow", 16<<20, 0)
	var changes []Change
	for _, line := range git.Split(out, "\n") {
		commits := strings.Fields(line)
		if strings.Contains(string(cut), commits[0]) { // it would seem to add every line
			return nil, shallow(fmt.Sprint("HEAD~", count))
		}
		changes = append(changes, Change{Tip: commits[0], Bases: commits[1:]})
	}
	return changes, err
}
