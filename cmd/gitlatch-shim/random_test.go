package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"gitlatch/internal/dev/testbed"
)

// In main, f and l are files, d is a folder and k is a link. In side each is something else, and
// side tracks paths that main ignores. Its history has a file that neither tip has.
const randomProject = `mkdir -p $CASE/plain; cd $CASE/plain
git config --global protocol.file.allow always; git config --global maintenance.auto false; git config --global gc.auto 0
git init -q --template= -b main $CASE/lib; (cd $CASE/lib; seq 9 > s; save one; git tag one; echo 1 > x.log; git add -f .; save two; git gc -q)
git init -q --template= -b main repo; cd repo; mkdir d
seq 30 > a; echo c > c; echo f > f; echo l > l; echo x > d/x; ln -s a k; printf '*.log\ndata/\n' > .gitignore; save base
git switch -qc side; echo 1 > passing.log; mkdir data; echo 1 > data/passing; git add -f .; save passing; git rm -q passing.log data/passing; save passed
rm -r f d k l; mkdir f; echo y > f/y; echo d > d; echo k > k; ln -s c l; echo side > c; echo n > n; echo i > i.log; sed -i 1s/1/one/ a
git add -Af; save side; git format-patch -1 --stdout > ../side.patch
git switch -qc ahead main; echo main > c; save main; git branch -f main; echo n > n; echo i > i.log; ln -s d data; sed -i 1s/1/one/ a; git add -Af; save ahead; git tag -am tagged tagged
git switch -qc loose main; echo mark0001 > loose; save loose; git switch -q main
echo mark0002 >> l; git stash -q; git remote add origin .; git gc -q; rm -rf .git/info .git/objects/info/*
variant() { cp -a $CASE/plain $CASE/$1; cd $CASE/$1/repo; git update-index -q --refresh; }
variant merging; git merge side || true
variant picking; git cherry-pick side || true
variant applying; git am -3 ../side.patch || true
variant rebasing; git rebase side || true
variant worktree; git worktree add -q --detach ../w
variant submodule; git submodule -q add $CASE/lib m; git -C m checkout -q one; save m; rm -rf .git/modules/m/hooks`

var (
	randomStates = []string{"plain", "plain", "plain", "merging", "picking", "applying", "rebasing", "worktree", "submodule"}
	randomPaths  = strings.Fields("a a c c f l k d d/x d/new f/y n i.log passing.log data/passing data/db new/deep/file")
	anyTime      = strings.Split(`reset --hard|reset --hard side|reset --hard ahead|reset --hard HEAD~1|reset --merge|reset --merge side|reset --keep ahead|reset|reset side
		|reset -- a c|checkout -f|checkout -f side|checkout side|checkout ahead|checkout -m ahead|checkout -m side|checkout -- .|checkout a|checkout -- d/x f|checkout side -- .
		|checkout ahead -- data|checkout HEAD -- d|checkout -B main ahead|switch side|switch ahead|switch -d side~2|switch --discard-changes side|switch --orphan new
		|switch -c new|checkout -b new|checkout -fb new|switch -c new side|merge tagged
		|restore .|restore a d|restore -SW .|restore -S .|restore -s side .|restore -s ahead -SW .|clean -fd|clean -fdx|clean -ffdx|clean -fX|rm -rf .|rm -f a|rm -r d|rm -rf --cached .
		|mv -f a c|mv -f c n|mv -f l d|mv a moved|merge side|merge ahead|merge --no-ff ahead|merge --squash side|merge --autostash ahead|merge -X theirs side
		|pull --ff-only origin ahead|pull --no-rebase origin side|pull --rebase --autostash origin side|rebase side|rebase ahead|rebase --autostash ahead|rebase --apply side
		|rebase main side|cherry-pick side|cherry-pick main..side|cherry-pick -n ahead|revert HEAD|am ../side.patch|am -3 ../side.patch|apply ../side.patch|apply -3 ../side.patch
		|stash|stash -u|stash -a|stash -k|stash -- a|stash pop|stash apply|stash drop|stash clear|stash branch new|branch -D loose|branch -M side loose
		|checkout-index -af|read-tree side|read-tree -u --reset side|read-tree -um ahead|update-index --force-remove a|sparse-checkout set f|bisect start side main~1
		|merge-file --theirs a c l|commit -m next`, "|")
	whenIn = map[string]string{
		"merging":   "merge --abort|merge --quit|merge --continue|checkout -m c|checkout --theirs c|restore --merge c|rerere",
		"picking":   "cherry-pick --abort|cherry-pick --skip|cherry-pick --continue|checkout --ours .",
		"applying":  "am --abort|am --skip|am --continue",
		"rebasing":  "rebase --abort|rebase --skip|rebase --continue|rebase --quit",
		"worktree":  "worktree remove ../w|worktree remove -f ../w|worktree remove -ff w",
		"submodule": "submodule deinit -f m|submodule deinit m|submodule update -f|submodule update --remote|rm -f m|reset --hard --recurse-submodules|checkout -f --recurse-submodules side",
	}
	marks = regexp.MustCompile(`mark\d{4}`)
	// An entry of add --intent-to-add has no content. Undo adds it again only for a file, with that file's mode.
	intent = regexp.MustCompile(`\d{6} e69de29b.*\n`)
	// These may destroy work whose marks live on: in a file that is merged, or in HEAD's reflog.
	// So may any that drops a staged version of a file.
	leavesMarks = regexp.MustCompile(`checkout -m|autostash|merge-file|apply|^branch`)
	// After these, undo restores HEAD and the index too, and not only what was lost.
	takesAllBack = regexp.MustCompile(`^(reset|restore|rm|mv|clean|read-tree|worktree|cherry-pick|revert|am|rebase -|checkout (-f|.*-- ))|--abort`)
)

// Each piece of work has a mark of its own. After any command every mark is in a file or in git,
// or else undo brings it back. GITLATCH_TEST_ROUNDS and GITLATCH_TEST_SEED choose a longer run.
func TestUndo_randomStates(t *testing.T) {
	rounds, _ := strconv.Atoi(cmp.Or(os.Getenv("GITLATCH_TEST_ROUNDS"), "400"))
	first, _ := strconv.Atoi(os.Getenv("GITLATCH_TEST_SEED"))
	b := testbed.New(t)
	b.Setup(randomProject)
	snapshots := 0
	for seed := first; seed < first+rounds; seed++ {
		r := &round{bed: b, random: rand.New(rand.NewPCG(15, uint64(seed))), root: b.Root + "/round", marked: 2}
		saved, err := r.play()
		if err != nil {
			t.Errorf("seed %d: %v\n%s", seed, err, strings.Join(r.story, "\n"))
		}
		if saved {
			snapshots++
		}
		if played := seed - first + 1; played%500 == 0 || played == rounds {
			t.Logf("%d rounds, %d of them with a snapshot", played, snapshots)
		}
	}
	if snapshots < rounds/10 {
		t.Error("too few rounds destroy anything")
	}
}

type round struct {
	bed    *testbed.Bed
	random *rand.Rand
	root   string
	tops   []string // the work trees, from root
	marked int
	staged bool
	story  []string
}

func (r *round) pick(from []string) string { return strings.TrimSpace(from[r.random.IntN(len(from))]) }

func (r *round) run(top, input, program string, args ...string) (stdout, stderr string, err error) {
	var out, said bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.root+"/"+top, r.bed.Environ(), &out, &said
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	err = cmd.Run()
	return out.String(), said.String(), err
}

func (r *round) git(top string, args ...string) string {
	out, _, _ := r.run(top, "", testbed.Git(), args...)
	return out
}

func (r *round) play() (saved bool, err error) {
	state := r.pick(randomStates)
	command := r.pick(anyTime)
	if whenIn[state] != "" && r.random.IntN(3) > 0 {
		command = r.pick(strings.Split(whenIn[state], "|"))
	}
	if err := r.setUp(state); err != nil {
		return false, err
	}
	filesBefore, gitBefore := r.files(), ""
	if takesAllBack.MatchString(command) {
		gitBefore = r.gitState()
	}
	want := marks.FindAllString(listing(filesBefore), -1)
	if r.staged {
		want = append(want, r.marksInGit(false)...)
	}
	if strings.HasPrefix(command, "stash") || strings.HasPrefix(command, "branch") {
		want = append(want, "mark0001", "mark0002")
	}

	_, said, _ := r.run("repo", "", r.bed.Prefix+"/lib/gitlatch/bin/git", strings.Fields(command)...)
	r.story = append(r.story, "git "+command, said)
	lost := r.lost(want)
	saved = strings.Contains(said, "gitlatch: saved")
	switch {
	case !saved && len(lost) > 0:
		return false, fmt.Errorf("lost without a snapshot: %s", lost)
	case !saved && strings.Contains(said, "gitlatch"):
		return false, fmt.Errorf("nothing is lost, so nothing is to be said")
	case !saved:
		return false, nil
	case len(lost) == 0 && !r.staged && !leavesMarks.MatchString(command):
		return true, fmt.Errorf("a snapshot of nothing")
	}

	out, said, err := r.run("repo", "", r.bed.Prefix+"/bin/gitlatch", "undo")
	r.story = append(r.story, "gitlatch undo", out, said)
	if lost := r.lost(want); err != nil || len(lost) > 0 {
		return true, fmt.Errorf("after undo (%s), still lost: %s", fmt.Sprint(err), lost)
	}
	filesAfter := r.files()
	for name, content := range filesBefore {
		if marks.MatchString(content) && filesAfter[name] != content {
			return true, fmt.Errorf("%s was %q, and is %q", name, content, filesAfter[name])
		}
	}
	if takesAllBack.MatchString(command) {
		before, after := gitBefore+listing(filesBefore), r.gitState()+listing(filesAfter)
		if before != after {
			return true, fmt.Errorf("undo has left a difference:\n%s", udiff.Unified("before", "after", before, after))
		}
	}
	if _, said, err := r.run("repo", "", testbed.Git(), "fsck", "--connectivity-only"); err != nil {
		return true, fmt.Errorf("git fsck: %s", said)
	}
	return true, nil
}

func listing(files map[string]string) string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&out, "%s %q\n", name, files[name])
	}
	return out.String()
}

func (r *round) setUp(state string) error {
	from := r.bed.Root + "/" + state
	if err := cmp.Or(os.RemoveAll(r.root), os.CopyFS(r.root, os.DirFS(from))); err != nil {
		return err
	}
	r.story, r.tops = []string{"in the state " + state}, []string{"repo"}
	switch state {
	case "worktree":
		r.tops = append(r.tops, "w")
		r.write("w/.git", "gitdir: "+r.root+"/repo/.git/worktrees/w\n")
		r.write("repo/.git/worktrees/w/gitdir", r.root+"/w/.git\n")
	case "submodule":
		r.tops = append(r.tops, "repo/m")
	}
	for _, top := range r.tops {
		r.git(top, "update-index", "-q", "--refresh")
	}
	for range 1 + r.random.IntN(4) {
		top := r.tops[min(r.random.IntN(3), len(r.tops)-1)]
		name := r.pick(randomPaths)
		if top == "repo/m" {
			name = r.pick([]string{"s", "s", "x.log", "new"})
		}
		r.edit(top, name)
	}
	return nil
}

// write puts a file in the place of whatever is there or above it.
func (r *round) write(name, content string) {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(r.root + "/" + dir); err == nil && !info.IsDir() {
			_ = os.Remove(r.root + "/" + dir)
		}
	}
	path := r.root + "/" + name
	_ = os.RemoveAll(path)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	_ = os.WriteFile(path, []byte(content), 0o644)
}

func (r *round) edit(top, name string) {
	path := top + "/" + name
	mark := func() string {
		r.marked++
		return fmt.Sprintf("mark%04d\n", r.marked)
	}
	grow := func() {
		old, _ := os.ReadFile(r.root + "/" + path)
		if info, err := os.Lstat(r.root + "/" + path); err != nil || !info.Mode().IsRegular() {
			old = nil
		}
		r.write(path, string(old)+mark())
	}
	how := r.pick(strings.Fields("edit edit edit edit stage stage restage delete untrack intend link folder clone bulk hide skip"))
	r.story = append(r.story, how+" "+path)
	switch how {
	case "edit":
		grow()
	case "stage", "restage":
		grow()
		r.git(top, "add", "-f", name)
		r.staged = true
		if how == "restage" {
			r.write(path, mark())
			_ = os.Chmod(r.root+"/"+path, 0o755)
		}
	case "delete":
		r.write(path, "")
		_ = os.Remove(r.root + "/" + path)
	case "untrack":
		r.git(top, "rm", "-qrf", "--cached", name)
		grow()
	case "intend":
		grow()
		r.git(top, "add", "-fN", name)
	case "link":
		r.write(path, "")
		_ = os.Remove(r.root + "/" + path)
		_ = os.Symlink(strings.TrimSpace(mark()), r.root+"/"+path)
	case "folder":
		r.write(path+"/inner", mark())
	case "clone":
		r.write(path+"/work", mark())
		r.git(path, "init", "-q", "--template=")
		r.git(path, "commit", "-q", "--allow-empty", "-m", "nested")
	case "bulk": // more untracked files than are held for every call
		grow()
		for i := range 70 {
			r.write(fmt.Sprintf("%s/%s/%d.log", top, filepath.Dir(name), i), mark())
		}
	case "hide":
		r.git(top, "update-index", "--assume-unchanged", name)
		grow()
	case "skip":
		r.git(top, "update-index", "--skip-worktree", name)
		grow()
	}
}

// files returns the mode and content of every file outside the project's git folder.
func (r *round) files() map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(r.root, func(path string, entry fs.DirEntry, _ error) error {
		if path == r.root+"/repo/.git" {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !info.IsDir() && entry.Name() != ".git" {
			content, err := os.Readlink(path)
			if err != nil {
				data, _ := os.ReadFile(path)
				content = string(data)
			}
			all[path[len(r.root):]] = fmt.Sprint(info.Mode(), " ", content)
		}
		return nil
	})
	return all
}

func (r *round) gitState() string {
	state := r.git("repo", "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	for _, top := range r.tops {
		state += intent.ReplaceAllString(r.git(top, "ls-files", "--stage"), "")
	}
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "rebase-merge/done", "rebase-apply/next"} {
		content, _ := os.ReadFile(r.root + "/repo/.git/" + name)
		state += string(content)
	}
	return state
}

// marksInGit returns those in the indexes, and if asked those in commits, stashes and reflogs.
func (r *round) marksInGit(commits bool) []string {
	var found []string
	for _, top := range r.tops {
		where := []string{"-C", r.root + "/" + top}
		if top == "repo/m" {
			where = []string{"--git-dir=" + r.root + "/repo/.git/modules/m", "--work-tree=" + r.root}
		}
		args := slices.Concat(where, []string{"rev-list", "--objects", "--no-object-names", "--indexed-objects", "--single-worktree"})
		if commits {
			args = append(args, "--all", "--reflog")
		}
		if objects := r.git("repo", args...); objects != "" {
			content, _, _ := r.run("repo", objects, testbed.Git(), append(where, "cat-file", "--batch")...)
			found = append(found, marks.FindAllString(content, -1)...)
		}
	}
	return found
}

func (r *round) lost(want []string) []string {
	without := func(want, have []string) []string {
		return slices.DeleteFunc(slices.Clone(want), func(mark string) bool { return slices.Contains(have, mark) })
	}
	want = without(want, marks.FindAllString(listing(r.files()), -1))
	if len(want) == 0 {
		return nil
	}
	return without(want, r.marksInGit(true))
}
