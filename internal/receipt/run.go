package receipt

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
)

// checkChange runs pre-commit. A formatter succeeds after changing files, so the result is compared with the tip.
func (t *Trial) checkChange(gates []hooks.Gate, tip string) (*Failure, error) {
	if len(gates) == 0 {
		return nil, nil
	}
	staged, err := t.git.Output("diff", "--cached", "--name-only", "-z", "--no-renames", "--diff-filter=AM", "--ignore-submodules")
	if err != nil {
		return nil, err
	}
	failure, err := t.runGates(gates)
	if err != nil || failure.Unable != "" {
		return failure, err
	}
	if _, err := t.git.Feed(strings.NewReader(staged), "update-index", "--remove", "--ignore-skip-worktree-entries", "-z", "--stdin").Output(); err != nil {
		return nil, err
	}
	patch, err := t.git.Output("diff-index", "--cached", "--patch", "--binary", "--no-ext-diff", "--no-textconv", tip, "--")
	switch {
	case err != nil:
		return nil, err
	case patch != "":
		failure.Patch = t.user.StateDir() + "/hook-changes.patch"
		return failure, errors.Join(files.MakeDir(t.user.StateDir()), files.Replace(failure.Patch, []byte(patch), 0o600))
	case failure.Rejected:
		return failure, nil
	}
	return nil, nil
}

// checkMessages runs commit-msg. A hook tells a merge by MERGE_HEAD, and often lets its message be.
func (t *Trial) checkMessages(gates []hooks.Gate, work Work) (*Failure, error) {
	const messageFile, mergeFile = ".git/COMMIT_EDITMSG", ".git/MERGE_HEAD"
	for _, commit := range slices.Backward(work.Commits) {
		if len(gates) == 0 || commit.How != "" || t.reworked[commit.ID] {
			continue
		}
		object, err := t.from.With("--no-replace-objects").Read(commit.ID, 16<<20)
		_, message, _ := strings.Cut(object.Content, "\n\n")
		err = errors.Join(err, os.WriteFile(filepath.Join(t.repo.WorkTree, messageFile), []byte(message), 0o600))
		_ = os.Remove(filepath.Join(t.repo.WorkTree, mergeFile))
		if len(commit.Parents) > 1 {
			err = errors.Join(err, files.Append(filepath.Join(t.repo.WorkTree, mergeFile), []byte(strings.Join(commit.Parents[1:], "\n")+"\n")))
		}
		if err != nil {
			return nil, err
		}
		failure, err := t.runGates(gates, messageFile)
		failure.Commit = commit.ID
		if err != nil || failure.Rejected || failure.Unable != "" {
			return failure, err
		}
	}
	return nil, nil
}

// runGates runs the gates of one event, up to the first that fails.
func (t *Trial) runGates(gates []hooks.Gate, args ...string) (*Failure, error) {
	failure := &Failure{Event: gates[0].Event}
	output, err := os.CreateTemp(t.root.Name(), "output")
	if err != nil {
		return failure, err
	}
	defer output.Close()
	status := 0
	for _, gate := range gates {
		// The shell starts a script without a "#!" line too, as git does.
		command := []string{"sh", "-c", `exec "$0" "$@"`, filepath.Join(t.inside(t.Hooks.Folder.Path), gate.Event)}
		if gate.Name != "" {
			command = []string{"sh", "-c", gate.Text + ` "$@"`, gate.Text}
		}
		status, err = t.statusOf(append(command, args...), output)
		if status != 0 || err != nil {
			break
		}
	}
	failure.Rejected = status != 0
	if status == 126 || status == 127 { // the shell's own
		failure.Unable = "a program that it needs is missing, or cannot be started"
	}
	said, _ := files.Read(output.Name(), 4<<20, 0) // its beginning is enough
	// The user knows the files by their own paths.
	failure.Output = strings.ReplaceAll(string(said), t.repo.WorkTree, t.user.Root())
	failure.Manager = hooks.GaveUp(failure.Output)
	if failure.Manager != nil {
		failure.Unable = failure.Manager.Program + " is not installed"
	}
	return failure, err
}

func (t *Trial) statusOf(command []string, output *os.File) (int, error) {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer nothing.Close()
	process, err := os.StartProcess("/bin/sh", command, &os.ProcAttr{
		Dir: t.repo.WorkTree, Env: t.env, Files: []*os.File{nothing, output, output}, Sys: &syscall.SysProcAttr{Setpgid: t.Patience > 0}})
	if err != nil {
		return 0, fmt.Errorf("cannot start the hook: %w", err)
	}
	var timer *time.Timer
	if t.Patience > 0 {
		timer = time.AfterFunc(t.Patience, func() { _ = syscall.Kill(-process.Pid, syscall.SIGKILL) })
	}
	state, err := process.Wait()
	if err != nil || timer != nil && !timer.Stop() {
		return 0, err
	}
	return state.ExitCode(), nil
}
