package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const patience = 30 * time.Second

// outcome is how a program ended.
type outcome struct {
	stdout, stderr string
	status         int // -1 if it did not end by itself
}

func (o outcome) String() string {
	said, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(o.stderr, o.stdout)), "\n")
	return strings.TrimSuffix(fmt.Sprintf("status %d: %s", o.status, said), ": ")
}

// run starts a program without a terminal, which an interactive shell would take over.
func run(dir string, env []string, stdin string, args ...string) outcome {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, env, strings.NewReader(stdin), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // a profile may leave a daemon behind that holds the pipes
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		return outcome{stderr: errors.Join(ctx.Err(), err).Error(), status: -1}
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
