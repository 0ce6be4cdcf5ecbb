package doctor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gitlatch/argv"
	"gitlatch/internal/audit"
	"gitlatch/internal/sys/files"
)

// The scratch repository's hooks reject everything, in these words.
const (
	hookWords = "the trial hook rejects this"
	hookText  = "#!/bin/sh\necho '" + hookWords + "' >&2\nexit 1\n"
)

var commit = []string{"commit", "--allow-empty", "-m", "trial"}

// scratch is a repository to try bypasses in, out of reach of the user's git config.
type scratch struct {
	dir    string
	git    string // real git
	env    argv.Env
	logDir string
	read   map[string]int64 // how much of each log file is not news
}

// inScratch runs trials in a repository whose hooks real git has been seen to run.
func (e *exam) inScratch(trials func(*scratch)) {
	call := e.here()
	if call.Err() != nil {
		e.fail("trials", call.Err().Error(), "")
		return
	}
	dir, err := os.MkdirTemp("", "gitlatch-doctor-")
	if err == nil {
		defer os.RemoveAll(dir)
		dir, err = filepath.Abs(dir)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	s := &scratch{dir: dir, git: call.Git.Path, env: e.trialEnv(dir), logDir: e.Install.LogDir, read: map[string]int64{}}
	if err == nil {
		err = s.prepare()
	}
	if err != nil {
		e.fail("trials", "cannot make a scratch repository: "+err.Error(), "set TMPDIR to a writable folder where programs may run")
		return
	}
	s.news()
	trials(s)
}

// trialEnv is built from nothing, so that it holds no agent's marker and none of git's variables.
func (e *exam) trialEnv(home string) argv.Env {
	env := argv.Env{"HOME=" + home, "AI_AGENT=" + audit.Doctor, "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C", "EMAIL=doctor@example.invalid",
		"GIT_AUTHOR_NAME=" + audit.Doctor, "GIT_COMMITTER_NAME=" + audit.Doctor}
	for _, name := range []string{"TMPDIR", "LD_LIBRARY_PATH", "DEVELOPER_DIR"} {
		if value, set := e.env.Lookup(name); set {
			env = env.Set(name, value)
		}
	}
	if path, set := e.env.Lookup("PATH"); set {
		folders := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return files.Same(dir, e.Install.ShimDir) })
		env = env.Set("PATH", strings.Join(folders, ":"))
	}
	return env
}

// prepare names the hooks folder outright, since trials of a runtime hook see the user's git config.
func (s *scratch) prepare() error {
	for _, args := range [][]string{{"init", "--template="}, commit, {"config", "core.hooksPath", s.hook("")}} {
		if got := s.call(s.git, nil, args...); got.status != 0 {
			return fmt.Errorf("git %s ended with %s", args[0], got)
		}
	}
	if err := errors.Join(os.Mkdir(s.hook(""), 0o755),
		os.WriteFile(s.hook("pre-commit"), []byte(hookText), 0o755),
		os.WriteFile(s.hook("pre-push"), []byte(strings.Replace(hookText, "echo", "grep -q heads/pushed || exit 0\necho", 1)), 0o755)); err != nil {
		return err
	}
	if got := s.call(s.git, nil, commit...); !strings.Contains(got.stderr, hookWords) {
		return fmt.Errorf("real git does not run the hooks in %s (%s)", s.dir, got)
	}
	return nil
}

func (s *scratch) hook(event string) string { return s.dir + "/.git/hooks/" + event }

func (s *scratch) call(git string, env []string, args ...string) outcome {
	return run(s.dir, slices.Concat(s.env, env), "", append([]string{git}, args...)...)
}

// news returns what the log has gained about the repository since the last look.
func (s *scratch) news() []audit.Record {
	var records []audit.Record
	for _, day := range []time.Time{time.Now().Add(-patience), time.Now()} {
		path := s.logDir + "/" + audit.FileName(day, os.Geteuid())
		file, info, err := files.Open(path, os.O_RDONLY, 0)
		if err != nil {
			s.read[path] = 0
			continue
		}
		from, seen := s.read[path]
		if !seen {
			from = max(0, info.Size-1<<20) // the first look, or the first after midnight
		}
		added, _ := io.ReadAll(io.NewSectionReader(file, from, info.Size-from))
		_ = file.Close()
		s.read[path] = info.Size
		for line := range strings.Lines(string(added)) {
			var record audit.Record
			if strings.Contains(line, filepath.Base(s.dir)) && json.Unmarshal([]byte(line), &record) == nil {
				records = append(records, record)
			}
		}
	}
	return records
}
