// Package testbed gives each test its own installation, home folder and repository, so that it
// can drive the built binaries against real git.
package testbed

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/git"
)

// prelude holds the shell functions that every script can call.
//
//go:embed prelude.sh
var prelude string

var shared string // holds the one installation and the one repository that beds are copies of

// Main runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "gitlatch-test-")
	if err == nil {
		shared, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(shared)
	// Under nohup, or in the background, the programs under test would inherit these as ignored.
	for _, ignorable := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ignorable) {
			signal.Notify(make(chan os.Signal, 1), ignorable)
		}
	}
	m.Run()
}

// Source returns the top of the project's checkout.
func Source() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "../../../..")
}

// Git returns the real git under test: $GITLATCH_TEST_GIT, or the system's.
func Git() string { return cmp.Or(os.Getenv("GITLATCH_TEST_GIT"), "/usr/bin/git") }

// GitAtLeast reports whether Git has at least a version.
func GitAtLeast(version ...int) bool { return git.AtLeast(gitVersion(), version...) }

var gitVersion = sync.OnceValue(func() string {
	out, _ := exec.Command(Git(), "version").Output()
	return string(out)
})

// ToolsDir returns the folder that scripts/tools fills.
func ToolsDir() string {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), os.Getenv("HOME")+"/.cache")
	return cmp.Or(os.Getenv("GITLATCH_TEST_TOOLS"), cache+"/gitlatch-tools")
}

func toolFolders() []string {
	tools := ToolsDir()
	node, _ := exec.LookPath("node")
	return []string{tools + "/tools/node_modules/.bin", tools + "/tools/conda/bin", tools + "/duckdb/bin", tools + "/bin",
		"/usr/bin", "/bin", "/usr/sbin", "/sbin", filepath.Dir(cmp.Or(node, "/usr/bin/node"))}
}

// Need returns a program's path. Without it the test is skipped, or in CI fails.
func Need(t testing.TB, program string) string {
	t.Helper()
	for _, folder := range toolFolders() {
		if path, err := exec.LookPath(folder + "/" + program); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed", program)
	}
	t.Skipf("%s is not installed: see .ci/run", program)
	return ""
}

var prepare = sync.OnceValue(func() error {
	install := exec.Command(Source()+"/install.sh", "--prefix", shared+"/prefix")
	if out, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("install.sh: %w\n%s", err, out)
	}
	b := at(nil, shared+"/template")
	if result := b.run(b.barePath(), shared, "make_template "+Git()); result.Code != 0 {
		return fmt.Errorf("making the repository: %s", result.Stderr)
	}
	return nil
})

// Bed is one test's world. In Repo, main is one commit ahead of origin/main, side has diverged
// from it and is pushed, and an edit to a.txt is staged. There are no hooks yet.
type Bed struct {
	Root   string // $CASE in scripts; holds remote.git and side.patch
	Prefix string // $PREFIX
	Repo   string
	Env    []string // added to the scripts' environment
	Stdin  string

	t testing.TB
}

func at(t testing.TB, root string) *Bed {
	return &Bed{t: t, Root: root, Prefix: root + "/prefix", Repo: root + "/repo"}
}

// New returns a fresh bed.
func New(t testing.TB) *Bed {
	t.Helper()
	if err := prepare(); err != nil {
		t.Fatal(err)
	}
	root, err := os.MkdirTemp(shared, "bed-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	b := at(t, root)
	b.must(b.run(b.barePath(), shared, "copy_template"))
	return b
}

// Result is how a script ended.
type Result struct {
	Script, Stdout, Stderr string
	Code                   int
}

func (r Result) String() string {
	return fmt.Sprintf("$ %s\nstatus %d\nstdout: %s\nstderr: %s", r.Script, r.Code, r.Stdout, r.Stderr)
}

func (b *Bed) barePath() string {
	return strings.Join(append([]string{b.Root + "/realgit"}, toolFolders()...), ":")
}

// Path returns a PATH with the shim first, and gitlatch on it.
func (b *Bed) Path() string {
	return b.Prefix + "/lib/gitlatch/bin:" + b.Prefix + "/bin:" + b.barePath()
}

// Environ returns the whole environment of a script that runs with the shim.
func (b *Bed) Environ() []string { return b.environ(b.Path()) }

func (b *Bed) environ(path string) []string {
	env := []string{"PATH=" + path, "CASE=" + b.Root, "PREFIX=" + b.Prefix, "HOME=" + b.Root + "/home",
		"TMPDIR=" + b.Root + "/tmp", "LC_ALL=C", "TZ=UTC", "GIT_EDITOR=true", "REAL_GIT=" + b.Root + "/realgit/git"}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, role+"_NAME=Test", role+"_EMAIL=test@example.invalid")
	}
	return append(env, b.Env...)
}

func (b *Bed) run(path, dir, script string) Result {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "bash", "-c", prelude+script)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, b.environ(path), strings.NewReader(b.Stdin), &stdout, &stderr
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 5*time.Second
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return Result{script, stdout.String(), stderr.String() + err.Error(), -1}
	}
	return Result{script, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs a bash script in Repo, with the shim first on PATH.
func (b *Bed) Run(script string) Result { return b.run(b.Path(), b.Repo, script) }

// Bare runs a script without gitlatch.
func (b *Bed) Bare(script string) Result { return b.run(b.barePath(), b.Repo, script) }

// Setup runs a script without gitlatch. Each of its commands must succeed.
func (b *Bed) Setup(script string) Result {
	b.t.Helper()
	return b.must(b.Bare("set -e\n" + script))
}

// OK runs a script with the shim. Each of its commands must succeed.
func (b *Bed) OK(script string) Result {
	b.t.Helper()
	return b.must(b.Run("set -e\n" + script))
}

func (b *Bed) must(result Result) Result {
	b.t.Helper()
	if result.Code != 0 {
		b.t.Fatalf("want success:\n%s", result)
	}
	return result
}

// Refused runs a script with the shim. It must end in a refusal that holds each of the texts.
func (b *Bed) Refused(script string, texts ...string) Result {
	b.t.Helper()
	result := b.Run(script)
	if result.Code == 0 {
		b.t.Fatalf("want a refusal:\n%s", result)
	}
	Contains(b.t, result.Stderr, append(texts, "gitlatch: refused: ")...)
	return result
}

// Steps returns the shell lines that a refusal suggests, as one script.
func (r Result) Steps() string {
	var steps []string
	for line := range strings.Lines(r.Stderr) {
		if step, ok := strings.CutPrefix(line, "      "); ok {
			steps = append(steps, step)
		}
	}
	return strings.Join(steps, "")
}

// Contains fails the test unless got holds each of the texts.
func Contains(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Fatalf("want %q in:\n%s", text, got)
		}
	}
}

// Write writes a file, by its path from Root.
func (b *Bed) Write(path, content string) {
	b.t.Helper()
	path = filepath.Join(b.Root, path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		b.t.Fatal(err)
	}
}

// Refusing is a policy under which the shim refuses the switches that it strips by default.
const Refusing = "guards.skip-flag = 'refuse'\nguards.skip-config = 'refuse'\nguards.unsigned = 'refuse'\n"

// Policy replaces the installed policy.
func (b *Bed) Policy(toml string) { b.Write("prefix/etc/gitlatch/policy.toml", toml) }

// Hooks returns the hooks that have run since it was last called.
func (b *Bed) Hooks() []string {
	data, _ := os.ReadFile(b.Root + "/hooks.log")
	_ = os.Remove(b.Root + "/hooks.log")
	return strings.Fields(string(data))
}

// Records returns the log folder's records in the order in which they were written.
func (b *Bed) Records() []audit.Record {
	b.t.Helper()
	var records []audit.Record
	paths, _ := filepath.Glob(b.Prefix + "/var/log/gitlatch/*.jsonl")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		for line := range bytes.Lines(data) {
			var record audit.Record
			if err := json.Unmarshal(line, &record); err != nil {
				b.t.Fatalf("%s: %v in %q", path, err, line)
			}
			records = append(records, record)
		}
	}
	return records
}

// Logged returns the last record with a verdict and, unless it is empty, a rule.
func (b *Bed) Logged(verdict, rule string) audit.Record {
	b.t.Helper()
	records := b.Records()
	for _, record := range slices.Backward(records) {
		if record.Verdict == verdict && (rule == "" || slices.Contains(record.Rules, rule)) {
			return record
		}
	}
	b.t.Fatalf("no %s record for %q among:\n%+v", verdict, rule, records)
	return audit.Record{}
}
