package receipt

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
)

// Trial runs a repository's commit hooks on work that they have not passed: pre-commit once, on
// the net change, and commit-msg on each unchecked commit's message.
type Trial struct {
	Git    git.Client // its environment becomes the hooks'
	Config git.Config
	Hooks  hooks.Definition // as the user's checkout has them
	Tree   hooks.Tree       // of the work's tip
	Branch string           // that the hooks find themselves on, if any
	Temp   string

	*checkout
	env argv.Env
}

// Failure is why work has not passed.
type Failure struct {
	Event  string
	Commit string // whose message was rejected
	Output string
	// Patch is a file with what the hook changed, as a formatter does. Rejected tells whether it also failed.
	Patch    string
	Rejected bool
	// Unable says why the hook could not do its job. Manager, if set, would install it again.
	Unable  string
	Manager *hooks.Manager
}

// Run returns nil if the work passes.
func (t *Trial) Run(work Work) (*Failure, error) {
	// A signal to the process group ends the hook, and this process stays to clean up.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(interrupted)

	var err error
	t.checkout, err = newCheckout(t.Git, t.Hooks.Repo, t.Temp)
	if t.checkout != nil {
		defer t.remove()
	}
	if err != nil {
		return nil, err
	}
	failure, err := t.try(work)
	if len(interrupted) > 0 {
		return nil, errors.New("the hooks were interrupted")
	}
	return failure, err
}

func (t *Trial) try(work Work) (*Failure, error) {
	if err := t.borrow(work.Tip, t.Branch); err != nil {
		return nil, err
	}
	base, err := t.base(work)
	if err != nil {
		return nil, err
	}
	if err := t.stage(base, work.Tip, t.Branch); err != nil {
		return nil, err
	}
	gates, unable, err := t.installHooks()
	if unable != nil || err != nil {
		return unable, err
	}
	if failure, err := t.checkChange(hooks.For(gates, []string{hooks.PreCommit}), work.Tip); failure != nil || err != nil {
		return failure, err
	}
	return t.checkMessages(hooks.For(gates, []string{hooks.CommitMsg}), work)
}

// installHooks gives the checkout the user's hooks, with the tip's version of each tracked file, and returns its gates.
func (t *Trial) installHooks() ([]hooks.Gate, *Failure, error) {
	folder, sources := t.Hooks.Folder.Path, t.Hooks.Sources(t.Tree)
	_, tracked := t.Hooks.InWorkTree(folder)
	var problems []error
	// husky's stubs find its scripts by their own path, so a link would lead back to the user's.
	if own := t.inside(folder); own != folder && (!tracked || filepath.Base(folder) == "_" && t.makeParent(own[len(t.repo.WorkTree)+1:])) {
		problems = append(problems, copyAll(folder, own, t.relink))
	}
	off := t.Hooks.OffSettings(t.Git.Env.Get("XDG_CONFIG_HOME"))
	problems = append(problems, t.linkIgnored(off))
	for _, source := range sources {
		own := filepath.Join(t.repo.WorkTree, source.Path)
		if source.Path != "" && !files.Exists(own) && t.makeParent(source.Path) { // it is untracked
			problems = append(problems, copyAll(filepath.Join(t.user.WorkTree, source.Path), own, t.relink))
		}
	}
	if slices.ContainsFunc(sources, func(source hooks.Source) bool { return strings.Contains(source.Text, "../") }) {
		t.linkNeighbours()
	}

	config := t.Config
	if own := t.inside(folder); own != folder && t.Hooks.Folder.Scope != "" {
		setting, _ := filepath.Rel(t.repo.WorkTree, own)
		config = config.With(git.Entry{Scope: "command", Key: hooks.PathKey, Value: setting})
		_, err := t.run("config", "--add", "core.hooksPath", setting)
		problems = append(problems, err)
	}
	place := t.Hooks.Place
	place.Repo, place.Dir = t.repo, t.repo.WorkTree
	gates := hooks.For(place.Gates(config), t.Hooks.Events)
	unable, err := t.setEnv(off)
	if unable == nil {
		unable = t.missingGate(gates)
	}
	return gates, unable, errors.Join(append(problems, err)...)
}

func (t *Trial) relink(link, to string) string {
	return t.inside(files.Resolve(filepath.Dir(link), to))
}

// missingGate finds a script of the tip's that git would pass over in silence, as it does husky's without their stubs.
func (t *Trial) missingGate(gates []hooks.Gate) *Failure {
	folder := t.Hooks.Folder.Path
	for _, event := range t.Hooks.Events {
		script, _ := hooks.WorkTree(t.inside(filepath.Dir(folder)))(event)
		if filepath.Base(folder) == "_" && !hooks.Idle(script) && !slices.ContainsFunc(gates, func(g hooks.Gate) bool { return g.Event == event && !g.Idle }) {
			failure := &Failure{Event: event, Unable: folder + " is missing, or its files were changed"}
			for i := range hooks.Managers {
				if hooks.Managers[i].Owns(folder, t.user) {
					failure.Manager = &hooks.Managers[i]
				}
			}
			return failure
		}
	}
	return nil
}

// setEnv makes the environment that git gives a hook, out of reach of the files that turn a manager off.
func (t *Trial) setEnv(off []string) (*Failure, error) {
	execPath, err := t.run("--exec-path")
	env := t.Git.In(t.repo.WorkTree).Env.Unset("GIT_PREFIX")
	env = env.Set("PATH", execPath+":"+env.Get("PATH")).Set("PWD", t.repo.WorkTree).Set("GIT_EDITOR", ":").Set("NO_COLOR", "1")
	for _, name := range hooks.AllowingNoConfig() { // a tip without the config has no such checks
		env = env.Set(name, "1")
	}
	configHome := cmp.Or(env.Get("XDG_CONFIG_HOME"), t.Hooks.Home+"/.config")
	for _, file := range off {
		_, inWorkTree := files.Within(t.user.WorkTree, file)
		_, inConfigHome := files.Within(configHome, file)
		switch {
		case inConfigHome:
			env = env.Set("XDG_CONFIG_HOME", t.root.Name())
		case !inWorkTree:
			return &Failure{Event: t.Hooks.Events[0], Unable: file + " turns it off"}, err
		}
	}
	t.env = t.Git.Marked(env)
	return nil, err
}

// checkChange runs pre-commit. A formatter succeeds after changing files, so the result is compared with the tip.
func (t *Trial) checkChange(gates []hooks.Gate, tip string) (*Failure, error) {
	if len(gates) == 0 {
		return nil, nil
	}
	staged, err := t.git.Output("diff", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=AM", "--ignore-submodules")
	if err != nil {
		return nil, err
	}
	failure, err := t.runGates(gates)
	if err != nil || failure.Unable != "" {
		return failure, err
	}
	if _, err := t.git.Feed(strings.NewReader(staged), "update-index", "--remove", "--ignore-skip-worktree-entries", "-z", "--stdin").Output(); err != nil {
		return nil, err
	}
	patch, err := t.git.Output("diff-index", "--cached", "--patch", "--binary", "--no-ext-diff", "--no-textconv", tip, "--")
	switch {
	case err != nil:
		return nil, err
	case patch != "":
		failure.Patch = t.user.StateDir() + "/hook-changes.patch"
		return failure, errors.Join(files.MakeDir(t.user.StateDir()), files.Replace(failure.Patch, []byte(patch), 0o600))
	case failure.Rejected:
		return failure, nil
	}
	return nil, nil
}

// checkMessages runs commit-msg. A hook tells a merge by MERGE_HEAD, and often lets its message be.
func (t *Trial) checkMessages(gates []hooks.Gate, work Work) (*Failure, error) {
	const messageFile, mergeFile = ".git/COMMIT_EDITMSG", ".git/MERGE_HEAD"
	for _, commit := range slices.Backward(work.Commits) {
		if len(gates) == 0 || commit.How != "" {
			continue
		}
		object, err := t.from.With("--no-replace-objects").Read(commit.ID, 16<<20)
		_, message, _ := strings.Cut(object.Content, "\n\n")
		err = errors.Join(err, os.WriteFile(filepath.Join(t.repo.WorkTree, messageFile), []byte(message), 0o600))
		_ = os.Remove(filepath.Join(t.repo.WorkTree, mergeFile))
		if len(commit.Parents) > 1 {
			err = errors.Join(err, files.Append(filepath.Join(t.repo.WorkTree, mergeFile), []byte(strings.Join(commit.Parents[1:], "\n")+"\n")))
		}
		if err != nil {
			return nil, err
		}
		failure, err := t.runGates(gates, messageFile)
		failure.Commit = commit.ID
		if err != nil || failure.Rejected || failure.Unable != "" {
			return failure, err
		}
	}
	return nil, nil
}

// runGates runs the gates of one event, up to the first that fails.
func (t *Trial) runGates(gates []hooks.Gate, args ...string) (*Failure, error) {
	failure := &Failure{Event: gates[0].Event}
	output, err := os.CreateTemp(t.root.Name(), "output")
	if err != nil {
		return failure, err
	}
	defer output.Close()
	for _, gate := range gates {
		// The shell starts a script without a "#!" line too, as git does.
		command := []string{"sh", "-c", `exec "$0" "$@"`, filepath.Join(t.inside(t.Hooks.Folder.Path), gate.Event)}
		if gate.Name != "" {
			command = []string{"sh", "-c", gate.Text + ` "$@"`, gate.Text}
		}
		failure.Rejected, err = t.fails(append(command, args...), output)
		if failure.Rejected || err != nil {
			break
		}
	}
	said, _ := files.Read(output.Name(), 4<<20, 0) // its beginning is enough
	// The user knows the files by their own paths.
	failure.Output = strings.ReplaceAll(string(said), t.repo.WorkTree, t.user.Root())
	failure.Manager = hooks.GaveUp(failure.Output)
	if failure.Manager != nil {
		failure.Unable = failure.Manager.Program + " is not installed"
	}
	return failure, err
}

func (t *Trial) fails(command []string, output *os.File) (bool, error) {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return false, err
	}
	defer nothing.Close()
	process, err := os.StartProcess("/bin/sh", command, &os.ProcAttr{Dir: t.repo.WorkTree, Env: t.env, Files: []*os.File{nothing, output, output}})
	if err != nil {
		return false, fmt.Errorf("cannot start the hook: %w", err)
	}
	state, err := process.Wait()
	return err == nil && !state.Success(), err
}
