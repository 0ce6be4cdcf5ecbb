package realgit

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"gitlatch/argv"
)

// Git is real git, aimed at a repository.
type Git struct {
	Path    string
	Globals []string
	Env     argv.Env
	Dir     string

	Answers *Answers // shared by all copies; Ask needs it

	via string
}

// For returns git as a call would start it.
func (g Git) For(inv *argv.Invocation) Git {
	g.Globals, g.Env = inv.Globals(), inv.Env
	return g
}

// With returns git with further global options.
func (g Git) With(globals ...string) Git {
	g.Globals = slices.Concat(g.Globals, globals)
	return g
}

// In returns git aimed at the repository that dir is in, whatever g was aimed at.
func (g Git) In(dir string) Git {
	g.Dir, g.Globals = dir, nil
	g.Env = g.Env.Unset("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
	return g
}

func (g Git) marked(env argv.Env) argv.Env {
	if g.via == "" {
		return env
	}
	return env.Set(viaVariable, g.via)
}

// quietEnv makes a question leave no trace: in the user's trace files or in the index.
func (g Git) quietEnv() []string {
	env := slices.DeleteFunc(slices.Clone(g.marked(g.Env)), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		// GIT_CONFIG misleads git config alone; GIT_DIFF_OPTS overrides -U.
		return strings.HasPrefix(name, "GIT_TRACE") || name == "GIT_CONFIG" || name == "GIT_DIFF_OPTS" ||
			name == "LC_ALL" || name == "GIT_OPTIONAL_LOCKS"
	})
	return append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TRACE2=0", "GIT_TRACE2_EVENT=0", "GIT_TRACE2_PERF=0")
}

// Error is an answer of git's other than success.
type Error struct {
	Command string
	Code    int // -1 after a signal
	Stderr  string
}

func (e *Error) Error() string {
	said, _, _ := strings.Cut(strings.TrimSpace(e.Stderr), "\n")
	return strings.TrimSuffix(fmt.Sprintf("git %s ended with status %d: %s", e.Command, e.Code, said), ": ")
}

// Exited reports whether err is git's exit with one of the codes.
func Exited(err error, codes ...int) bool {
	exit, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, exit.Code)
}

// Query is a running git. Read it as a stream and Close it, or call Output.
type Query struct {
	command string
	pid     int
	stdout  *os.File
	stderr  chan []byte
	output  string
	err     error
}

// Start runs git with nothing on its standard input.
func (g Git) Start(args ...string) *Query { return g.Feed(nil, args...) }

// Answers remembers questions, so that each is asked once.
type Answers struct {
	queries map[string]*Query
}

// Ask starts a question that changes nothing, unless it was asked before.
func (g Git) Ask(args ...string) *Query {
	key := strings.Join(slices.Concat([]string{g.Dir}, g.Globals, args, g.Env), "\x00")
	if g.Answers.queries[key] == nil {
		if g.Answers.queries == nil {
			g.Answers.queries = map[string]*Query{}
		}
		g.Answers.queries[key] = g.Start(args...)
	}
	return g.Answers.queries[key]
}

// Forget waits for the questions that nobody needed, so that git inherits no children.
func (a *Answers) Forget() {
	for _, query := range a.queries {
		_ = query.Close()
	}
	a.queries = nil
}

// Output runs git and returns what it printed.
func (g Git) Output(args ...string) (string, error) { return g.Start(args...).Output() }

// Feed runs git with input. It uses ForkExec because os/exec first starts a process of its
// own to probe the kernel, which a commit would pay for.
func (g Git) Feed(input io.Reader, args ...string) *Query {
	q := &Query{command: args[0], stderr: make(chan []byte, 1)}
	var ours [3]*os.File
	var theirs []uintptr
	for stream := range ours {
		read, write, err := os.Pipe()
		if err != nil {
			q.err = err
			return q
		}
		if stream == 0 {
			read, write = write, read
		}
		defer write.Close()
		ours[stream], theirs = read, append(theirs, write.Fd())
	}
	attr := syscall.ProcAttr{Dir: g.Dir, Env: g.quietEnv(), Files: theirs}
	pid, err := syscall.ForkExec(g.Path, slices.Concat([]string{"git"}, g.Globals, args), &attr)
	if err != nil {
		q.err = errors.Join(fmt.Errorf("cannot run %s: %w", g.Path, err), ours[0].Close(), ours[1].Close(), ours[2].Close())
		return q
	}
	q.pid, q.stdout = pid, ours[1]
	go func() {
		if input != nil {
			_, _ = io.Copy(ours[0], input) // git's status tells if it stopped reading
		}
		_ = ours[0].Close()
	}()
	go func() {
		said, _ := io.ReadAll(ours[2])
		_ = ours[2].Close()
		q.stderr <- said
	}()
	return q
}

func (q *Query) Read(p []byte) (int, error) {
	if q.stdout == nil {
		return 0, io.EOF
	}
	return q.stdout.Read(p)
}

// Close waits for git to end, and returns how it did.
func (q *Query) Close() error {
	if q.stdout == nil {
		return q.err
	}
	_ = q.stdout.Close()
	q.stdout = nil
	var status syscall.WaitStatus
	for q.err = syscall.EINTR; q.err == syscall.EINTR; {
		_, q.err = syscall.Wait4(q.pid, &status, 0, nil)
	}
	if q.err == nil && status.ExitStatus() != 0 {
		q.err = &Error{Command: q.command, Code: status.ExitStatus(), Stderr: string(<-q.stderr)}
	}
	return q.err
}

// Output waits for all that git prints. It may be called again.
func (q *Query) Output() (string, error) {
	if q.stdout != nil {
		data, err := io.ReadAll(q)
		if q.output = string(data); q.Close() == nil {
			q.err = err
		}
	}
	return q.output, q.err
}

// Split cuts output into its items, each of which ends in terminator.
func Split(output, terminator string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, terminator), terminator)
}

// AtLeast reports whether the output of git version names at least major.minor.patch.
func AtLeast(version string, want ...int) bool {
	have := make([]int, 3)
	_, _ = fmt.Sscanf(version, "git version %d.%d.%d", &have[0], &have[1], &have[2])
	return slices.Compare(have, want) >= 0
}
