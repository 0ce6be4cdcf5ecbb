package shim

import (
	"fmt"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
)

// Variables that choose which config files git reads.
var configFileVariables = []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}

const commonDirVariable = "GIT_COMMON_DIR"

// view is the repository as a call would see it with some of its switches taken out. Guards
// judge a switch by its effect: they compare the views with it and without.
type view struct {
	repo   *git.Repo
	config git.Config
	place  hooks.Place
	gates  []hooks.Gate
	taken  []argv.Switch
}

// suspects returns the switches that could change the gates or signing.
func (c *Call) suspects() []argv.Switch {
	overrides := slices.DeleteFunc(c.Inv.Overrides(), func(s argv.Switch) bool {
		_, branchSetting := git.Subsection(s.Key, "branch")
		return s.Key != hooks.PathKey && !isInclude(s) && !strings.HasPrefix(s.Key, "hook.") &&
			branchSetting != "mergeoptions" && s.Key != "commit.gpgsign" && s.Key != "tag.gpgsign"
	})
	return slices.Concat(c.Inv.Variables(configFileVariables...), c.Inv.Variables(commonDirVariable), overrides)
}

func isInclude(s argv.Switch) bool {
	return s.Key == "include.path" || strings.HasPrefix(s.Key, "includeif.")
}

func isConfigFile(s argv.Switch) bool {
	return s.IsVariable() && slices.Contains(configFileVariables, s.Key)
}

// askConfig starts the question for the config without taken. Plain overrides are left out
// of the question and returned to be laid over the answer, so that most views share one.
func (c *Call) askConfig(taken []argv.Switch) (git.ConfigQuery, []argv.Switch) {
	var plain []argv.Switch
	if suspects := c.suspects(); !slices.ContainsFunc(suspects, isInclude) {
		plain = slices.DeleteFunc(suspects, argv.Switch.IsVariable)
	}
	client := c.Git.For(c.Inv.Without(slices.Concat(taken, plain)...))
	if slices.ContainsFunc(taken, func(s argv.Switch) bool { return s.IsVariable() || isInclude(s) }) {
		// What was taken out may be what made git trust the repository.
		client = client.With("-c", "safe.directory=*")
	}
	return client.StartConfig(), minus(plain, taken)
}

func (c *Call) configWithout(taken []argv.Switch) git.Config {
	query, overrides := c.askConfig(taken)
	config, err := query.Wait()
	if len(taken) > 0 && git.Exited(err, 128) {
		return c.Config() // the call hides a config that git cannot read, and so takes nothing away
	} else if !git.Exited(err, 128, 129) { // if git dies here it dies in the call too, and says why
		c.fail(err)
	}
	return config.Overridden(overrides)
}

// Config returns git's config as the call has it.
func (c *Call) Config() git.Config { return c.configWithout(nil) }

// viewWithout needs a repository.
func (c *Call) viewWithout(taken []argv.Switch) *view {
	key := ""
	if len(taken) > 0 {
		key = fmt.Sprint(taken)
	}
	if v := c.views[key]; v != nil {
		return v
	}
	v := &view{repo: c.Repo(), config: c.configWithout(taken), taken: taken}
	if common := c.Inv.Variables(commonDirVariable); len(common) > 0 && slices.Contains(taken, common[0]) {
		repo, err := c.Git.For(c.Inv.Without(common...)).StartRepo(config.RepoFile).Wait()
		if c.fail(err); repo != nil {
			v.repo = repo
		}
	}
	v.place = hooks.Place{Repo: v.repo, Dir: v.repo.WorkTree, Home: c.Inv.Env.Get("HOME"), Ask: c.ask}
	// Commands that need no work tree stay where they are, unless they start inside it.
	if v.repo.WorkTree == "" || !v.repo.Inside && c.Inv.Is("push", "send-pack") {
		v.place.Dir = c.Inv.Dir(c.Dir)
	}
	v.gates = v.place.Gates(v.config)
	if c.views == nil {
		c.views = map[string]*view{}
	}
	c.views[key] = v
	return v
}

// effective returns the gates of a view that its config lets this call run.
func (c *Call) effective(v *view) []hooks.Gate {
	if c.configSkipsMerge(v.config) {
		return slices.DeleteFunc(slices.Clone(v.gates), func(g hooks.Gate) bool { return slices.Contains(mergeEvents, g.Event) })
	}
	return v.gates
}

// stored is the repository without anything that the call brings along.
func (c *Call) stored() *view {
	suspects := c.suspects()
	if c.hidesUserHooks() {
		suspects = slices.DeleteFunc(suspects, isConfigFile)
	}
	return c.viewWithout(suspects)
}

// isHermetic recognises a test suite's scratch repository: it has no remote, was never latched,
// and the call chooses its own config files.
func (c *Call) isHermetic() bool {
	if len(c.Inv.Variables(configFileVariables...)) == 0 {
		return false
	}
	clean := c.viewWithout(c.suspects())
	return !clean.config.HasRemote() && !files.Exists(latch.Path(clean.repo))
}

func (c *Call) hidesUserHooks() bool {
	return c.isHermetic() && slices.ContainsFunc(c.viewWithout(c.suspects()).gates, func(g hooks.Gate) bool {
		return g.Scope == "global" || g.Scope == "system"
	})
}

// honest is the call without just those switches that take gates away from it.
func (c *Call) honest() *view {
	if c.honestView == nil {
		stored := c.stored()
		c.honestView = c.viewWithout(blame(stored.taken, func(taken []argv.Switch) bool {
			return len(c.lost(stored, c.viewWithout(taken))) > 0
		}))
	}
	return c.honestView
}

// lost returns the gates that the call runs in one view and not in the other.
func (c *Call) lost(before, after *view) []hooks.Gate {
	return c.running(hooks.Lost(c.effective(before), c.effective(after)))
}

// Gates returns the repository's gates, whatever the call's environment does to them.
func (c *Call) Gates() []hooks.Gate { return c.stored().gates }

// HooksFolder returns where the repository's hook files are.
func (c *Call) HooksFolder() string { return c.stored().place.Folder(c.stored().config).Path }

// blame returns as few of the suspects as must be taken out to undo a harm.
func blame(suspects []argv.Switch, harmWithout func(taken []argv.Switch) bool) []argv.Switch {
	if len(suspects) == 0 || !harmWithout(nil) {
		return nil
	}
	// Each variable costs a question, so try first to clear them all at once.
	if overrides := slices.DeleteFunc(slices.Clone(suspects), argv.Switch.IsVariable); !harmWithout(overrides) {
		suspects = overrides
	}
	culprits := suspects
	const worthSorting = 256
	for _, s := range suspects[:min(len(suspects), worthSorting)] {
		if fewer := minus(culprits, []argv.Switch{s}); !harmWithout(fewer) {
			culprits = fewer
		}
	}
	return culprits
}

func minus(all, some []argv.Switch) []argv.Switch {
	gone := make(map[argv.Switch]bool, len(some))
	for _, s := range some {
		gone[s] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(s argv.Switch) bool { return gone[s] })
}

// typedOrNot returns the switches that are on the command line, or those that are not.
func typedOrNot(switches []argv.Switch, typed bool) []argv.Switch {
	return slices.DeleteFunc(slices.Clone(switches), func(s argv.Switch) bool { return s.Typed() != typed })
}
