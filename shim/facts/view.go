package facts

import (
	"fmt"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
)

// Variables that choose which config files git reads.
var configFileVariables = []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}

const commonDirVariable = "GIT_COMMON_DIR"

// View is the repository as a call would see it with some of its parts taken out. Guards judge
// a part by its effect: they compare the views with it and without.
type View struct {
	Repo   *git.Repo
	Config git.Config
	Place  hooks.Place
	Folder hooks.Folder
	Gates  []hooks.Gate
	Taken  []argv.Part
}

// Suspects returns the parts of the call that could change the gates or signing.
func (f *Facts) Suspects() []argv.Part {
	overrides := slices.DeleteFunc(f.Inv.Overrides(), func(part argv.Part) bool {
		_, branchSetting := git.Subsection(part.Key, "branch")
		return part.Key != hooks.PathKey && !isInclude(part) && !strings.HasPrefix(part.Key, "hook.") &&
			branchSetting != "mergeoptions" && part.Key != "commit.gpgsign" && part.Key != "tag.gpgsign"
	})
	return slices.Concat(f.Inv.Variables(configFileVariables...), f.Inv.Variables(commonDirVariable), overrides)
}

func isInclude(part argv.Part) bool {
	return part.Key == "include.path" || strings.HasPrefix(part.Key, "includeif.")
}

func isConfigFile(part argv.Part) bool {
	return part.IsVariable() && slices.Contains(configFileVariables, part.Key)
}

// askConfig starts the question for the config without taken. Plain overrides are left out
// of the question and returned to be laid over the answer, so that most views share one.
func (f *Facts) askConfig(taken []argv.Part) (git.ConfigQuery, []argv.Part) {
	var plain []argv.Part
	if suspects := f.Suspects(); !slices.ContainsFunc(suspects, isInclude) {
		plain = slices.DeleteFunc(suspects, argv.Part.IsVariable)
	}
	client := f.Git.For(f.Inv.Without(slices.Concat(taken, plain)...))
	if slices.ContainsFunc(taken, func(part argv.Part) bool { return part.IsVariable() || isInclude(part) }) {
		// What was taken out may be what made git trust the repository.
		client = client.With("-c", "safe.directory=*")
	}
	return client.StartConfig(), argv.Minus(plain, taken)
}

// ConfigWithout returns git's config as the call would have it without some of its parts.
func (f *Facts) ConfigWithout(taken []argv.Part) git.Config {
	if len(taken) == 0 && f.config != nil {
		return f.config
	}
	query, overrides := f.askConfig(taken)
	config, err := query.Wait()
	switch {
	case git.Exited(err, 128) && len(taken) > 0:
		return f.Config() // the call hides a config that git cannot read, and so takes nothing away
	case git.Exited(err, 128, 129) && f.Repo() == nil:
		// git dies of the same cause in the call, and says why.
	default:
		f.Fail(err)
	}
	return config.Overridden(overrides)
}

// Config returns git's config as the call has it.
// It is kept, since git's answers are forgotten when the call runs, and its outcome needs the config too.
func (f *Facts) Config() git.Config {
	f.config = f.ConfigWithout(nil)
	return f.config
}

// Without returns the view without some parts of the call. It needs a repository.
func (f *Facts) Without(taken []argv.Part) *View {
	key := fmt.Sprint(taken)
	if v := f.views[key]; v != nil {
		return v
	}
	v := &View{Repo: f.Repo(), Config: f.ConfigWithout(taken), Taken: taken}
	if common := f.Inv.Variables(commonDirVariable); len(common) > 0 && slices.Contains(taken, common[0]) {
		repo, err := f.Git.For(f.Inv.Without(common...)).StartRepo(config.RepoFile).Wait()
		f.Fail(err)
		if repo != nil {
			v.Repo = repo
		}
	}
	v.Place = hooks.Place{Repo: v.Repo, Dir: v.Repo.WorkTree, Home: f.Inv.Env.Get("HOME"), Ask: f.Ask}
	// Commands that need no work tree stay where they are, unless they start inside it.
	if v.Repo.WorkTree == "" || !v.Repo.Inside && f.Inv.Is("push", "send-pack") {
		v.Place.Dir = f.Inv.Dir(f.Dir)
	}
	v.Folder = v.Place.Folder(v.Config)
	v.Gates = slices.DeleteFunc(v.Place.Gates(v.Config), func(gate hooks.Gate) bool {
		_, own := files.Within(v.Repo.WorkTree, gate.Script) // a global setting may name a folder of each project's
		return !own && !f.Binds(gate.Scope)
	})
	if f.views == nil {
		f.views = map[string]*View{}
	}
	f.views[key] = v
	return v
}

// SuspectsNotIn returns the suspects that a stripped form of the call has lost.
func (f *Facts) SuspectsNotIn(stripped *argv.Invocation) []argv.Part {
	return slices.DeleteFunc(f.Suspects(), func(part argv.Part) bool { return part.In(stripped) })
}

// KnownRemote returns the URL of origin or else the first remote, if the config has been asked for.
func (f *Facts) KnownRemote() string {
	for _, view := range f.views {
		if urls := view.Config.RemoteURLs(); len(urls) > 0 {
			return urls[0]
		}
	}
	return ""
}

// Configured is the repository as its files set it up, without anything that the call brings along.
func (f *Facts) Configured() *View { return f.Without(f.Suspects()) }

// Unskipped is the call without just those parts that take gates away from it. Inside git, and for a
// call that runs no gate, the question is about other calls' gates, and so all of its parts are left out.
func (f *Facts) Unskipped() *View {
	if f.Inside != nil || !RunsGate(f.Inv) {
		return f.Configured()
	}
	if f.unskipped == nil {
		f.unskipped = f.Without(argv.Culprits(f.Suspects(), func(taken []argv.Part) bool {
			return len(f.Lost(f.Without(taken))) > 0
		}))
	}
	return f.unskipped
}

// Lost returns the configured gates that the call would run, but does not in a view.
func (f *Facts) Lost(v *View) []hooks.Gate {
	return f.Running(hooks.Lost(f.effective(f.Configured()), f.effective(v)))
}

// effective returns the gates of a view that its config lets this call run.
func (f *Facts) effective(v *View) []hooks.Gate {
	if !f.ConfigSkipsMerge(v.Config) {
		return v.Gates
	}
	return slices.DeleteFunc(slices.Clone(v.Gates), func(gate hooks.Gate) bool { return slices.Contains(hooks.MergeEvents, gate.Event) })
}

// Definition returns what decides the checks of the view's gates for some events.
func (v *View) Definition(events ...string) hooks.Definition {
	return hooks.Definition{Place: v.Place, Folder: v.Folder, Gates: hooks.For(v.Gates, events), Events: events}
}

// Uninstalled returns the hooks that a tree declares, and that neither the config nor the call sets up.
func (f *Facts) Uninstalled(tree hooks.Tree) []hooks.Declaration {
	return hooks.Uninstalled(tree, slices.Concat(f.Configured().Gates, f.Unskipped().Gates), f.Repo().WorkTree)
}
