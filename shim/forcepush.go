package shim

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/text"
)

func pushes(inv *argv.Invocation) bool { return inv.Is("push") && !inv.On("dry-run") }

// forcePush finds a push that would drop remote commits which this clone's branch never held.
func forcePush(c *Call) []Finding {
	if !c.forces() {
		return nil
	}
	rewinds, failure := c.rewinds()
	if failure != nil {
		return []Finding{{What: "git could not rehearse this push: " + failure.Error(), failure: failure}}
	}
	var findings []Finding
	for _, r := range rewinds {
		branch, isBranch := strings.CutPrefix(r.ref, "refs/heads/")
		protected := isBranch && c.Policy.IsProtected(branch)
		if len(findings) == 5 { // enough to read, and each may cost a fetch
			break
		}
		f := Finding{What: "this push would rewind or delete " + branch + ", which is protected", Why: "Others build on that branch, so it only moves forward."}
		if !protected {
			subjects, dropped := c.dropped(r)
			if !dropped {
				continue
			}
			f = Finding{
				What:    "this push would drop commits from " + r.ref + " that this clone's branch never held",
				Details: subjects,
				Why:     "They are someone else's work, and the remote may have the only copy.",
			}
		}
		f.Do = "Leave that ref as it is, and push only your own branch, by name. If it has to go, stop and tell the user."
		if isBranch && r.new != "" && c.sourceBranch(r) == c.Repo().Branch {
			remote := c.pushRemote()
			f.Do = "Put your work on top of what is there, then push without force:"
			f.Steps = []string{c.gitHere("fetch", remote, branch), c.gitHere("rebase", "FETCH_HEAD"), c.gitHere("push", remote, "HEAD:"+branch)}
		}
		findings = append(findings, f)
	}
	return findings
}

// forces reports whether the command line or the config lets a push do more than move forward.
func (c *Call) forces() bool {
	forcing := func(refspec string) bool {
		return strings.HasPrefix(refspec, "+") || len(refspec) > 1 && refspec[0] == ':'
	}
	if c.Inv.On("force", "force-with-lease", "mirror", "prune", "delete") || slices.ContainsFunc(c.Inv.Operands, forcing) {
		return true
	}
	config, prefix := c.Config(), "remote."+c.pushRemote()
	return config.Bool(prefix+".mirror", false) ||
		slices.ContainsFunc(config, func(e git.Entry) bool { return e.Key == prefix+".push" && forcing(e.Value) })
}

func (c *Call) pushRemote() string {
	config, prefix := c.Config(), "branch."+c.Repo().Branch
	return cmp.Or(c.Inv.Operand(0), c.Inv.Value("repo"), config.Get(prefix+".pushremote"), config.Get("remote.pushdefault"), config.Get(prefix+".remote"), "origin")
}

func (c *Call) sourceBranch(r rewind) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(r.source, "^", "~"), "~")
	if name == "HEAD" || name == "@" {
		return c.Repo().Branch
	}
	return strings.TrimPrefix(name, "refs/heads/")
}

// held returns the commits whose history this clone may drop from a remote ref: whatever its
// branch has been at, and whatever it pushed there itself.
func (c *Call) held(r rewind) []string {
	commits := []string{r.new}
	reflog := func(ref, subject string) {
		if subject == "" { // a clone may keep no reflog
			commits = append(commits, c.commitNamed(ref))
		}
		for _, line := range git.Split(c.answer(c.Git.Ask("reflog", "show", "--no-show-signature", "--format=%H %gs", ref, "--"), 128), "\n") {
			if commit, said, _ := strings.Cut(line, " "); strings.HasPrefix(said, subject) {
				commits = append(commits, commit)
			}
		}
	}
	branch, isBranch := strings.CutPrefix(r.ref, "refs/heads/")
	reflog(r.ref, "")
	if source := c.sourceBranch(r); source != "" {
		reflog("refs/heads/"+source, "")
	} else if r.new != "" || !isBranch {
		reflog("HEAD", "commit")
	}
	if isBranch {
		reflog("refs/remotes/"+c.pushRemote()+"/"+branch, "update by push")
	}
	if r.new == "" || !isBranch { // a name that goes drops nothing while a branch, here or there, has the commits
		commits = append(commits, strings.Fields(c.ask("for-each-ref", "--format=%(objectname)", "refs/heads"))...)
		reflog("--branches", "")
		rewinds, _ := c.rewinds()
		for name, object := range c.remoteRefs(r.url) {
			if strings.HasPrefix(name, "refs/heads/") && !slices.ContainsFunc(rewinds, func(other rewind) bool { return other.ref == name }) {
				commits = append(commits, object)
			}
		}
	}
	return slices.DeleteFunc(commits, func(commit string) bool { return commit == "" })
}

// dropped returns the first few of the commits that a rewind takes from others.
func (c *Call) dropped(r rewind) (subjects []string, found bool) {
	client := c.Git
	if !c.holds("cat-file", "-e", r.old) {
		// They are fetched into a scratch folder, so that judging changes nothing.
		scratch, err := os.MkdirTemp("", "gitlatch-")
		if err != nil {
			return nil, true
		}
		defer os.RemoveAll(scratch)
		client.Env = client.Env.Set("GIT_OBJECT_DIRECTORY", scratch).Set("GIT_ALTERNATE_OBJECT_DIRECTORIES", c.Repo().CommonDir+"/objects")
		if _, err := client.Output("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules",
			"--no-write-commit-graph", "--refmap=", "--", r.url, r.ref); err != nil {
			return []string{fmt.Sprintf("%.12s, which this clone has not fetched", r.old)}, true
		}
	}
	revs := strings.Join(append([]string{r.old}, c.held(r)...), "\n^") + "\n"
	out := c.answer(client.Feed(strings.NewReader(revs), "log", "--ignore-missing", "--stdin", "--no-show-signature", "--no-color", "--format=%h %<(72,trunc)%s%x00%an", "--abbrev=10"))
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
