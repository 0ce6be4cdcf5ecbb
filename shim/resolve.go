package shim

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// resolve finds the command that git will really run. Like git it tries a builtin, a git-NAME
// program, an alias, and then a correction.
func (c *Call) resolve() {
	for seen := []string(nil); c.Inv.Command != "" && !c.Inv.Builtin(); {
		name := c.Inv.Command
		words := c.meaning(name)
		if words == nil || slices.Contains(seen, name) { // git reports a loop itself
			return
		}
		seen = append(seen, name)
		c.Inv = c.Inv.Expand(words)
		c.Git = c.Git.For(c.Inv)
	}
	if c.Inv.Doubtful && !c.Inv.Invalid && !c.Inv.ReadOnly() {
		c.learnOptions()
	}
}

// meaning returns the words that stand for name, or nil if git runs no other command for it.
func (c *Call) meaning(name string) []string {
	c.Git.Ask("--exec-path") // runs beside the next question
	config := c.Config()
	alias, isAlias := aliasFor(config, name, c.version)
	switch {
	case c.Inv.Deprecated() && isAlias && git.AtLeast(c.version(), 2, 51, 1):
	case files.Executable(c.execPath() + "/git-" + name):
		return nil
	case c.onPath("git-" + name):
		c.external = true
		return nil
	case !isAlias:
		return c.correction(config, name)
	}
	if c.external = strings.HasPrefix(alias, "!"); c.external {
		return nil
	}
	if words, ok := argv.Split(alias); ok {
		return words
	}
	return nil
}

func aliasFor(config git.Config, name string, version func() string) (string, bool) {
	for _, entry := range slices.Backward(config) {
		if strings.EqualFold(entry.Key, "alias."+name) || entry.Key == "alias."+name+".command" && git.AtLeast(version(), 2, 54) {
			return entry.Value, true
		}
	}
	return "", false
}

func (c *Call) onPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(c.Inv.Env.Get("PATH")), func(dir string) bool {
		return files.Executable(files.Resolve(c.Inv.Dir(c.Dir), dir) + "/" + program)
	})
}

// correction asks git which command help.autocorrect would run for a typo.
func (c *Call) correction(config git.Config, typo string) []string {
	if !config.Bool("help.autocorrect", false) || slices.Contains([]string{"never", "show"}, config.Get("help.autocorrect")) {
		return nil
	}
	_, err := c.Git.With("-c", "help.autocorrect=0").Ask("help", "--exclude-guides", "--", typo).Output()
	if exit, ok := errors.AsType[*git.Error](err); ok {
		if _, guess, one := strings.Cut(exit.Stderr, "The most similar command is\n"); one {
			return strings.Fields(guess)
		}
	}
	return nil
}

// learnOptions reads the call again with the options of the installed git.
func (c *Call) learnOptions() {
	usage, err := c.Git.Ask(c.Inv.UsageArgs()...).Output()
	if exit, ok := errors.AsType[*git.Error](err); ok {
		usage += exit.Stderr
	}
	c.Inv = c.Inv.WithUsage(usage)
}
