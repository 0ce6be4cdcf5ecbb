package facts

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// Resolve finds the command that git will really run. Like git it tries a builtin, a git-NAME
// program, an alias, and then a correction.
func (f *Facts) Resolve() {
	for seen := []string(nil); f.Inv.Command != "" && !f.Inv.Builtin(); {
		name := f.Inv.Command
		words := f.meaning(name)
		if words == nil || slices.Contains(seen, name) { // git reports a loop itself
			return
		}
		seen = append(seen, name)
		f.Inv = f.Inv.Expand(words)
		f.Git, f.config = f.Git.For(f.Inv), nil // an alias may bring its own -c
	}
	if f.Inv.Doubtful && !f.Inv.Invalid && !f.Inv.ReadOnly() {
		f.LearnOptions()
	}
}

// meaning returns the words that stand for name, or nil if git runs no other command for it.
func (f *Facts) meaning(name string) []string {
	f.Git.Ask("--exec-path") // runs beside the next question
	config := f.Config()
	version := func() string { return f.Ask("version") }
	alias, isAlias := aliasFor(config, name, version)
	switch {
	case f.Inv.Deprecated() && isAlias && git.AtLeast(version(), 2, 51, 1):
	case files.Executable(f.ExecPath() + "/git-" + name):
		return nil
	case f.onPath("git-" + name):
		f.external = true
		return nil
	case !isAlias:
		return f.correction(config, name)
	}
	if strings.HasPrefix(alias, "!") {
		f.external = true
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

func (f *Facts) onPath(program string) bool {
	return slices.ContainsFunc(filepath.SplitList(f.Inv.Env.Get("PATH")), func(dir string) bool {
		return files.Executable(files.Resolve(f.Inv.Dir(f.Dir), dir) + "/" + program)
	})
}

// correction asks git which command help.autocorrect would run for a typo.
func (f *Facts) correction(config git.Config, typo string) []string {
	if !config.Bool("help.autocorrect", false) || slices.Contains([]string{"never", "show"}, config.Get("help.autocorrect")) {
		return nil
	}
	_, err := f.Git.With("-c", "help.autocorrect=0").Ask("help", "--exclude-guides", "--", typo).Output()
	if exit, ok := errors.AsType[*git.Error](err); ok {
		if _, guess, one := strings.Cut(exit.Stderr, "The most similar command is\n"); one {
			return strings.Fields(guess)
		}
	}
	if !git.Exited(err, 1) {
		f.Fail(err)
	}
	return nil
}

// LearnOptions reads the call again with the options of the installed git.
func (f *Facts) LearnOptions() {
	usage, err := f.Git.Ask(f.Inv.UsageArgs()...).Output()
	if exit, ok := errors.AsType[*git.Error](err); ok {
		usage += exit.Stderr
	}
	if !git.Exited(err, 1, 128, 129) {
		f.Fail(err)
	}
	f.Inv = f.Inv.WithUsage(usage)
}
