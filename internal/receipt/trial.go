package receipt

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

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
	// Replaced is the remote's tip, where a forced push takes its place, and URL is where to fetch it.
	Replaced git.Update
	URL      string
	// Patience, if set, is how long a hook may run before it is ended and counts as having passed.
	Patience time.Duration

	*checkout
	env      argv.Env
	reworked map[string]bool // commits with a message that the replaced history has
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
	replaced, err := t.replacedTip(work)
	if err != nil {
		return nil, err
	}
	base, err := t.base(work, replaced)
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

// replacedTip returns the tip that the work takes the place of, if it can be had. A purge rewrites
// every commit and prunes the old ones, but their lines and messages are still the remote's.
func (t *Trial) replacedTip(work Work) (string, error) {
	old := t.Replaced.Old
	if old == "" {
		return "", nil
	}
	if _, err := t.run("cat-file", "-e", old); err != nil {
		_, _ = t.run("fetch", "-q", "--no-tags", "--refmap=", "--no-recurse-submodules", "--", t.URL, t.Replaced.Ref) // without it the hooks see more
	}
	messages := func(revisions ...string) ([]string, error) {
		out, err := t.git.Feed(git.Lines(revisions), "rev-list", "--ignore-missing", "--format=%B%x00", "--stdin").Output()
		return git.Split(out, "\x00\n"), err // each after a line of "commit ID"
	}
	before, err := messages(append(git.Not(work.Bases...), old)...)
	if len(before) == 0 || err != nil {
		return "", err
	}
	published := map[string]bool{}
	for _, entry := range before {
		_, message, _ := strings.Cut(entry, "\n")
		published[message] = true
	}
	after, err := messages(append(git.Not(work.Bases...), work.Tip)...)
	t.reworked = map[string]bool{}
	for _, entry := range after {
		header, message, _ := strings.Cut(entry, "\n")
		t.reworked[strings.TrimPrefix(header, "commit ")] = published[message]
	}
	return old + "^{commit}", err
}

// Passed returns the receipts for work that Run has passed. how is audit.AtPush or audit.ByVerify.
func (t *Trial) Passed(work Work, how string, standard Standard) []Receipt {
	_, bases := work.affected()
	receipts := []Receipt{{Commit: work.Tip, How: how, Digest: standard.Digest, Gates: standard.Gates, Bases: bases}}
	if tip := work.Commits[0]; Excused(tip.How) { // its own lines stay blameless
		receipts[0].How = tip.How
	}
	for _, commit := range work.Commits[1:] {
		if commit.How == "" && !t.reworked[commit.ID] {
			receipts = append(receipts, Receipt{Commit: commit.ID, How: part, Bases: commit.Parents})
		}
	}
	return receipts
}

// installHooks gives the checkout the user's hooks, with the tip's version of each tracked file, and returns its gates.
func (t *Trial) installHooks() ([]hooks.Gate, *Failure, error) {
	folder, sources := t.Hooks.Folder.Path, t.Hooks.Sources(t.Tree)
	_, tracked := t.Hooks.InWorkTree(folder)
	var problems []error
	// husky's stubs find its scripts by their own path, so a link would lead back to the user's.
	if own := t.inside(folder); own != folder && (!tracked || hooks.IsStubFolder(folder) && t.makeParent(own[len(t.repo.WorkTree)+1:])) {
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
	for _, gate := range t.Hooks.Gates {
		// A hook may be tracked without its execute bit, and given one in each checkout.
		if own := t.inside(filepath.Join(folder, gate.Event)); gate.Name == "" && files.Exists(own) && !files.Executable(own) {
			_, err := t.run("config", "--add", "core.fileMode", "false")
			problems = append(problems, err, t.makeExecutable(own))
		}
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
		if hooks.IsStubFolder(folder) && !hooks.Idle(script) && !slices.ContainsFunc(gates, func(g hooks.Gate) bool { return g.Event == event && !g.Idle }) {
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
