package realgit

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/files"
	"gitlatch/internal/gitfiles"
)

// The beginnings of git's variables that ordinary takes into account, or that change neither
// the repository nor its config. With any other, git is asked.
var knownVariables = []string{"GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=",
	"GIT_CONFIG_PARAMETERS=", "GIT_CONFIG_COUNT=", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_AUTHOR_", "GIT_COMMITTER_",
	"GIT_EDITOR=", "GIT_SEQUENCE_EDITOR=", "GIT_PAGER=", "GIT_ASKPASS=", "GIT_TERMINAL_PROMPT=", "GIT_OPTIONAL_LOCKS=",
	"GIT_MERGE_AUTOEDIT=", "GIT_EXEC_PATH=", "GIT_PREFIX=", "GIT_INDEX_FILE=", "GIT_SSH", "GIT_SSL_", "GIT_LFS_", "GIT_TRACE"}

// ordinary is what the files say, where a call is plain enough for them to say what git would.
type ordinary struct {
	*gitfiles.Repo
	config Config // nil unless it is known to be all
}

// ordinary returns nil if git has to be asked.
func (g Git) ordinary() *ordinary {
	key := g.key()
	known, read := g.Answers.ordinary[key]
	if !read {
		known = g.readOrdinary()
		remember(&g.Answers.ordinary, key, known)
	}
	return known
}

// Files returns the repository's files, or nil if git has to be asked. With index, that must be its own too.
func (g Git) Files(index bool) *gitfiles.Repo {
	_, otherIndex := g.Env.Lookup("GIT_INDEX_FILE")
	if known := g.ordinary(); known != nil && (!index || !otherIndex) {
		return known.Repo
	}
	return nil
}

func (g Git) readOrdinary() *ordinary {
	call := argv.Parse(append([]string{"git"}, g.Globals...), g.Env)
	overrides, sound := call.SoundOverrides()
	if !sound || !g.isPlain(call) {
		return nil
	}
	repo, err := gitfiles.Open(call.Dir(g.Dir))
	if err != nil {
		return nil
	}
	repo = cmp.Or(g.Answers.checkouts[repo.WorkTree], repo) // shared, as each holds open files
	remember(&g.Answers.checkouts, repo.WorkTree, repo)

	system, complete := g.systemConfig()
	config := Config{}
	for i, path := range append([]string{system}, g.globalConfigs()...) {
		entries, err := gitfiles.ReadConfig(scopes[min(i, 1)], path)
		if config = append(config, entries...); err != nil || !filepath.IsAbs(path) {
			return nil
		}
	}
	config = append(config, repo.Config...).Overridden(overrides)
	if !complete || slices.ContainsFunc(config, func(entry Entry) bool { return strings.HasPrefix(entry.Key, "include") }) {
		config = nil
	}
	return &ordinary{repo, config}
}

func (g Git) isPlain(call *argv.Invocation) bool {
	for _, variable := range g.Env {
		if strings.HasPrefix(variable, "GIT_") && !slices.ContainsFunc(knownVariables, func(start string) bool { return strings.HasPrefix(variable, start) }) {
			return false
		}
	}
	// A wrapper may add anything. On macOS git respells paths, and Apple's reads more config.
	return g.binary != "" && runtime.GOOS == "linux" && filepath.IsAbs(g.Dir) && call.OnlyGlobals("-c", "-C", "--no-pager", "--no-optional-locks")
}

// systemConfig returns the file whose name is built into git, if that can be told. A git
// below /usr has /etc/gitconfig; one below /usr/local has that or its own.
func (g Git) systemConfig() (path string, known bool) {
	if off, set := g.Env.Lookup("GIT_CONFIG_NOSYSTEM"); set {
		return os.DevNull, off == "1" || off == "true"
	} else if path, set := g.Env.Lookup("GIT_CONFIG_SYSTEM"); set {
		return path, true
	}
	prefix := g.prefix()
	if !g.configured && !files.Exists(prefix+systemFile) && (prefix == "/usr" || prefix == "/usr/local" && !files.Exists(systemFile)) {
		return systemFile, true
	}
	return os.DevNull, false
}

const systemFile = "/etc/gitconfig"

func (g Git) prefix() string { return filepath.Dir(filepath.Dir(g.binary)) }

// ReadsUsualSystemConfig checks that systemConfig looks in the right places. git names the file only to an editor.
func (g Git) ReadsUsualSystemConfig() (bool, error) {
	g.Env = g.Env.Unset("GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM").Set("GIT_EDITOR", "echo")
	if _, known := g.systemConfig(); !known || runtime.GOOS != "linux" {
		return true, nil
	}
	named, err := g.Output("config", "--system", "--edit")
	named = strings.TrimSpace(named)
	return files.Same(named, systemFile) || named == g.prefix()+systemFile, err
}

func (g Git) globalConfigs() []string {
	if path, set := g.Env.Lookup("GIT_CONFIG_GLOBAL"); set {
		return []string{path}
	}
	home := cmp.Or(g.Env.Get("HOME"), ".")
	return []string{cmp.Or(g.Env.Get("XDG_CONFIG_HOME"), home+"/.config") + "/git/config", home + "/.gitconfig"}
}

// repo returns nil if git has to be asked.
func (o *ordinary) repo(headFile string) *Repo {
	repo := &Repo{GitDir: o.GitDir, CommonDir: o.CommonDir, WorkTree: o.WorkTree, Inside: true, Head: o.Head, Branch: o.Branch}
	if o.Head != "" && headFile != "" {
		var err error
		if repo.HeadFile, err = o.TopEntry(o.Head, headFile); err != nil {
			return nil
		}
	}
	return repo
}
