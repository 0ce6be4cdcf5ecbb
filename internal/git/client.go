package git

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gitlatch/argv"
)

// Client is real git, aimed at a repository.
type Client struct {
	Path    string
	Globals []string
	Env     argv.Env
	Dir     string

	Online  bool     // git may connect; otherwise it does not even fetch an object that a partial clone lacks
	Answers *Answers // shared by all copies; Ask needs it

	via string
}

// For returns git as a call would start it.
func (g Client) For(inv *argv.Invocation) Client {
	g.Globals, g.Env = inv.Globals(), inv.Env
	return g
}

// With returns git with further global options.
func (g Client) With(globals ...string) Client {
	g.Globals = slices.Concat(g.Globals, globals)
	return g
}

// In returns git aimed at the repository that dir is in, whatever g was aimed at.
func (g Client) In(dir string) Client {
	g.Dir, g.Globals = dir, nil
	g.Env = g.Env.Unset("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
	return g
}

// Marked returns env as git has to get it, should git be a wrapper that calls the shim back.
func (g Client) Marked(env argv.Env) argv.Env {
	if g.via == "" {
		return env
	}
	return env.Set(viaVariable, g.via)
}

// quietEnv makes a question leave no trace: in the user's trace files or in the index.
func (g Client) quietEnv() []string {
	env := slices.DeleteFunc(slices.Clone(g.Marked(g.Env)), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		// GIT_CONFIG misleads git config alone; GIT_DIFF_OPTS overrides -U.
		return strings.HasPrefix(name, "GIT_TRACE") || name == "GIT_CONFIG" || name == "GIT_DIFF_OPTS" ||
			name == "LC_ALL" || name == "GIT_OPTIONAL_LOCKS"
	})
	if !g.Online {
		env = env.Set("GIT_ALLOW_PROTOCOL", "").Set("GIT_NO_LAZY_FETCH", "1")
	}
	return append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TRACE2=0", "GIT_TRACE2_EVENT=0", "GIT_TRACE2_PERF=0")
}

// Start runs git with nothing on its standard input.
func (g Client) Start(args ...string) *Query { return g.Feed(nil, args...) }

// Output runs git and returns what it printed.
func (g Client) Output(args ...string) (string, error) { return g.Start(args...).Output() }

// Answers remembers questions, so that each is asked once.
type Answers struct {
	queries map[string]*Query
	batches map[string]*batch
	repos   map[string]*Repo
}

func remember[T any](answers *map[string]T, key string, answer T) {
	if *answers == nil {
		*answers = map[string]T{}
	}
	(*answers)[key] = answer
}

// key stands for a question, with all that its answer depends on.
func (g Client) key(args ...string) string {
	return strings.Join(slices.Concat([]string{g.Path, g.Dir, strconv.FormatBool(g.Online)}, g.Globals, args, g.Env), "\x00")
}

// Ask starts a question that changes nothing, unless it was asked before.
func (g Client) Ask(args ...string) *Query {
	key := g.key(args...)
	if g.Answers.queries[key] == nil {
		remember(&g.Answers.queries, key, g.Start(args...))
	}
	return g.Answers.queries[key]
}

// Forget waits for the questions that nobody needed, so that git inherits no children.
func (a *Answers) Forget() {
	for _, query := range a.queries {
		_ = query.Close()
	}
	for _, batch := range a.batches {
		_ = batch.close()
	}
	*a = Answers{}
}

// Split cuts output into its items, each of which ends in terminator.
func Split(output, terminator string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, terminator), terminator)
}

// Join is the reverse of Split: the input that gives git some items.
func Join(items []string, terminator string) io.Reader {
	if len(items) == 0 {
		return nil
	}
	return strings.NewReader(strings.Join(items, terminator) + terminator)
}

// Lines is the input that has an item on each line.
func Lines(items []string) io.Reader { return Join(items, "\n") }

// Unquote reads a path as git prints it with core.quotePath on.
func Unquote(path string) string {
	if plain, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return plain
	}
	return path
}

// AtLeast reports whether the output of git version names at least major.minor.patch.
func AtLeast(version string, want ...int) bool {
	have := make([]int, 3)
	_, _ = fmt.Sscanf(version, "git version %d.%d.%d", &have[0], &have[1], &have[2])
	return slices.Compare(have, want) >= 0
}
