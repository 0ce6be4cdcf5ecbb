package shim

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/grant"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
)

// Only a hook sees exactly what git commits or pushes. Where there are commit rules, git gets a
// hooks folder of links to the shim. Each has `gitlatch rules-hook` check what there is to
// check, which keeps the rule engine out of this binary, and then runs the repository's hook.
const relayVariable = "GITLATCH_RELAY" // the arguments of rules-hook, git's folder and the real hooks, a line each

// wantsRules reports whether commit rules apply to the call.
func (c *Call) wantsRules() bool {
	return (len(c.Policy.Rules) > 0 || c.mayLoosen && c.Inv.Is("commit")) && c.repo != nil && !c.byGit &&
		(commitsOrPushes(c.Inv) || c.Inv.Is("merge", "cherry-pick", "revert") && c.Inv.On("continue"))
}

func (d *Decision) withRules(inv *argv.Invocation, event string) *argv.Invocation {
	c := d.Call
	if !c.wantsRules() {
		return inv
	}
	var taken []argv.Switch
	for _, f := range d.Findings {
		if d.strips(f) {
			taken = append(taken, f.switches...)
		}
	}
	suspects := c.suspects()
	v := c.viewWithout(minus(suspects, minus(suspects, taken)))
	if inv.On("amend") {
		event += " amend"
	}
	// A --no-verify that is let through skips the repository's pre-push, but not the rules.
	if inv.Is("push") && inv.Off("verify") {
		inv, event = inv.Without(inv.Negations("verify")...), event+" unverified"
	}
	state := strings.Join([]string{cmp.Or(grant.Digest(c.Repo(), c.identity()), "none") + " " + event, v.place.Dir, v.place.Folder(v.config).Path}, "\n")
	return inv.WithGlobals("-c", "core.hooksPath="+c.shim.Install.HooksDir).WithEnv(inv.Env.Set(relayVariable, state))
}

// withoutRelay hides the stand-in folder from hooks and from nested calls: lefthook and
// git-lfs would install themselves there.
func (s *Shim) withoutRelay(env argv.Env) argv.Env {
	if _, relayed := env.Lookup(relayVariable); !relayed {
		return env
	}
	inv := argv.Parse([]string{"git"}, env.Unset(relayVariable))
	return inv.Without(slices.DeleteFunc(inv.Overrides(), func(o argv.Switch) bool {
		return o.Key != hooks.PathKey || o.Value != s.Install.HooksDir
	})...).Env
}

// relayHook is the shim, started by git as one of the hooks in the stand-in folder.
func (s *Shim) relayHook(request Request) int {
	event, env := filepath.Base(request.Args[0]), s.withoutRelay(request.Env)
	state := append(strings.SplitN(request.Env.Get(relayVariable), "\n", 3), "", "")
	folder := state[2]
	if !files.Same(state[1], request.Dir) { // a submodule's push inherits the setting
		c := s.Open(Request{Args: []string{"git", "push"}, Env: env, Dir: request.Dir})
		if c.Repo() != nil {
			folder = c.viewWithout(nil).place.Folder(c.Config()).Path
		}
		if c.err != nil || c.Repo() == nil {
			say("cannot find this repository's " + event + " hook")
			return statusRefused
		}
	}
	hook := append([]string{filepath.Join(folder, event)}, request.Args[1:]...)
	runnable := files.Executable(hook[0]) && !files.Same(folder, s.Install.HooksDir)
	if event == hooks.PrePush && strings.HasSuffix(state[0], " unverified") && files.Same(state[1], request.Dir) {
		runnable = false
	}
	if event != hooks.PrePush && (event != "reference-transaction" || !slices.Contains(request.Args[1:], "prepared")) {
		if !runnable {
			return 0
		}
		return orShell(hook, func(args []string) (int, error) { return 0, git.Exec(args[0], args, env) })
	}
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		say(err.Error())
		return statusRefused
	}
	feed := func(args []string) (int, error) { return runWithInput(args, env, input) }
	if event == hooks.PrePush || bytes.Contains(input, []byte(" refs/heads/")) || bytes.Contains(input, []byte(" HEAD\n")) {
		if status := orShell(append([]string{s.Install.CLI, "rules-hook", event}, strings.Fields(state[0])...), feed); status != 0 {
			return status
		}
	}
	if !runnable {
		return 0
	}
	return orShell(hook, feed)
}

// orShell starts a program as git does: a script without a "#!" line goes to the shell.
func orShell(args []string, start func([]string) (int, error)) int {
	status, err := start(args)
	if errors.Is(err, syscall.ENOEXEC) {
		status, err = start(append([]string{"/bin/sh"}, args...))
	}
	if err != nil {
		say(err.Error())
		return statusRefused
	}
	return status
}

func runWithInput(args, env []string, input []byte) (int, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	process, err := os.StartProcess(args[0], args, &os.ProcAttr{Env: env, Files: []*os.File{read, os.Stdout, os.Stderr}})
	if err = errors.Join(err, read.Close()); err != nil {
		return 0, err
	}
	_, _ = write.Write(input) // a hook need not read it
	_ = write.Close()
	state, err := process.Wait()
	if err != nil || state.ExitCode() < 0 {
		return statusRefused, err
	}
	return state.ExitCode(), nil
}
