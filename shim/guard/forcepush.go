package guard

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

// forcePush finds a push that would drop remote commits which this clone's branch never held.
func forcePush(f *facts.Facts) ([]Finding, error) {
	if !forces(f) {
		return nil, f.Err()
	}
	rewinds, failure := rewinds(f)
	if failure != nil {
		return []Finding{{What: "git could not rehearse this push: " + failure.Error(), Failure: failure}}, f.Err()
	}
	var findings []Finding
	for _, r := range rewinds {
		branch, isBranch := strings.CutPrefix(r.ref, "refs/heads/")
		protected := isBranch && f.Policy.IsProtected(branch)
		if len(findings) == 5 { // enough to read, and each may cost a fetch
			break
		}
		finding := Finding{What: "this push would rewind or delete " + branch + ", which is protected", Why: "Others build on that branch, so it only moves forward."}
		if !protected {
			subjects, dropped := dropped(f, r)
			if !dropped {
				continue
			}
			finding = Finding{
				What:    "this push would drop commits from " + r.ref + " that this clone's branch never held",
				Details: subjects,
				Why:     "They are someone else's work, and the remote may have the only copy.",
			}
		}
		finding.Do = "Leave that ref as it is, and push only your own branch, by name."
		finding.Stuck = "If it has to go"
		if isBranch && r.new != "" && sourceBranch(f, r) == f.Repo().Branch {
			remote := pushRemote(f)
			finding.Do = "Put your work on top of what is there, then push without force:"
			finding.Steps = []string{gitHere(f, "fetch", remote, branch), gitHere(f, "rebase", "FETCH_HEAD"), gitHere(f, "push", remote, "HEAD:"+branch)}
		}
		findings = append(findings, finding)
	}
	return findings, f.Err()
}

// forces reports whether the command line or the config lets a push do more than move forward.
func forces(f *facts.Facts) bool {
	forcing := func(refspec string) bool {
		return strings.HasPrefix(refspec, "+") || len(refspec) > 1 && refspec[0] == ':'
	}
	if f.Inv.On("force", "force-with-lease", "mirror", "prune", "delete") || slices.ContainsFunc(f.Inv.Operands, forcing) {
		return true
	}
	config, prefix := f.Config(), "remote."+pushRemote(f)
	return config.Bool(prefix+".mirror", false) ||
		slices.ContainsFunc(config, func(e git.Entry) bool { return e.Key == prefix+".push" && forcing(e.Value) })
}

func pushRemote(f *facts.Facts) string {
	config, prefix := f.Config(), "branch."+f.Repo().Branch
	return cmp.Or(f.Inv.Operand(0), f.Inv.Value("repo"), config.Get(prefix+".pushremote"), config.Get("remote.pushdefault"), config.Get(prefix+".remote"), "origin")
}

func sourceBranch(f *facts.Facts, r rewind) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(r.source, "^", "~"), "~")
	if name == "HEAD" || name == "@" {
		return f.Repo().Branch
	}
	return strings.TrimPrefix(name, "refs/heads/")
}

// held returns the commits whose history this clone may drop from a remote ref: whatever its
// branch has been at, and whatever it pushed there itself.
func held(f *facts.Facts, r rewind) []string {
	commits := []string{r.new}
	reflog := func(ref, subject string) {
		if subject == "" { // a clone may keep no reflog
			commits = append(commits, f.Commit(ref))
		}
		for _, line := range git.Split(f.Answer(f.Git.Ask("reflog", "show", "--no-show-signature", "--format=%H %gs", ref, "--"), 128), "\n") {
			if commit, said, _ := strings.Cut(line, " "); strings.HasPrefix(said, subject) {
				commits = append(commits, commit)
			}
		}
	}
	branch, isBranch := strings.CutPrefix(r.ref, "refs/heads/")
	reflog(r.ref, "")
	if source := sourceBranch(f, r); source != "" {
		reflog("refs/heads/"+source, "")
	} else if r.new != "" || !isBranch {
		reflog("HEAD", "commit")
	}
	if isBranch {
		reflog("refs/remotes/"+pushRemote(f)+"/"+branch, "update by push")
	}
	if r.new == "" || !isBranch { // a name that goes drops nothing while a branch, here or there, has the commits
		commits = append(commits, strings.Fields(f.Ask("for-each-ref", "--format=%(objectname)", "refs/heads"))...)
		reflog("--branches", "")
		rewinds, _ := rewinds(f)
		for name, object := range remoteRefs(f, r.url) {
			if strings.HasPrefix(name, "refs/heads/") && !slices.ContainsFunc(rewinds, func(other rewind) bool { return other.ref == name }) {
				commits = append(commits, object)
			}
		}
	}
	return slices.DeleteFunc(commits, func(commit string) bool { return commit == "" })
}

// dropped returns the first few of the commits that a rewind takes from others.
func dropped(f *facts.Facts, r rewind) (subjects []string, found bool) {
	client := online(f)
	if !f.Holds("cat-file", "-e", r.old) {
		// They are fetched into a scratch folder, so that judging changes nothing.
		scratch, err := os.MkdirTemp("", "gitlatch-")
		if err != nil {
			return nil, true
		}
		defer os.RemoveAll(scratch)
		client.Env = client.Env.Set("GIT_OBJECT_DIRECTORY", scratch).Set("GIT_ALTERNATE_OBJECT_DIRECTORIES", f.Repo().CommonDir+"/objects")
		if _, err := client.Output("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules",
			"--no-write-commit-graph", "--refmap=", "--", r.url, r.ref); err != nil {
			return []string{fmt.Sprintf("%.12s, which this clone has not fetched", r.old)}, true
		}
	}
	revs := strings.Join(append([]string{r.old}, held(f, r)...), "\n^") + "\n"
	out := f.Answer(client.Feed(strings.NewReader(revs), "log", "--ignore-missing", "--stdin", "--no-show-signature", "--no-color", "--format=%h %<(72,trunc)%s%x00%an", "--abbrev=10"))
	const shown = 5
	lines := git.Split(out, "\n")
	for _, line := range lines[:min(len(lines), shown)] {
		subject, author, _ := strings.Cut(line, "\x00")
		subjects = append(subjects, strings.TrimSpace(subject)+" ("+author+")")
	}
	if len(lines) > shown {
		subjects = append(subjects, "and "+text.Count(len(lines)-shown, "more commit"))
	}
	return subjects, len(lines) > 0
}
