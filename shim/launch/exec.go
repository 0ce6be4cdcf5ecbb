// Package launch starts git, so that its caller cannot tell that the shim was there.
package launch

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// Exec replaces this process with a program. It returns only if that fails.
func Exec(path string, args, env []string) error {
	ignoreInherited()
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, args, env))
}

// Ending is how a program ended.
type Ending struct {
	Status int // as a shell reports it
	Signal int // that killed it, or 0
	Took   time.Duration
}

// forwarded would end git if a caller sent them to it. Those that stop a process or resize a
// window go to the whole process group, which git stays in.
var forwarded = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT,
	syscall.SIGPIPE, syscall.SIGALRM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGABRT}

// Wait runs a program as Exec would, and outlives it. Descriptors that this process inherited
// are not close-on-exec, so the program has them all.
func Wait(path string, args, env []string) (Ending, error) {
	// The kernel kills the program when the thread that started it ends.
	runtime.LockOSThread()
	ignoreInherited(syscall.SIGCHLD) // with that one ignored, no child leaves a status
	start := time.Now()
	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}, Sys: dieWithParent()})
	if err != nil {
		return Ending{}, fmt.Errorf("cannot run %s: %w", path, err)
	}
	stop := forwardSignals(pid)
	defer stop()
	var status syscall.WaitStatus
	for {
		_, err = syscall.Wait4(pid, &status, 0, nil)
		if !errors.Is(err, syscall.EINTR) {
			break
		}
	}
	ending := Ending{Status: status.ExitStatus(), Took: time.Since(start)}
	if status.Signaled() {
		ending.Signal = int(status.Signal())
		ending.Status = 128 + ending.Signal
	}
	return ending, err
}

// forwardSignals goes on catching them after stop, so that a second Ctrl-C cannot cut the record short.
func forwardSignals(pid int) (stop func()) {
	caught, stopped := make(chan os.Signal, len(forwarded)), make(chan struct{})
	for _, number := range forwarded {
		if !signal.Ignored(number) {
			signal.Notify(caught, number)
		}
	}
	go func() {
		for {
			select {
			case number := <-caught:
				_ = syscall.Kill(pid, number.(syscall.Signal))
			case <-stopped:
				return
			}
		}
	}()
	return func() { close(stopped) }
}

// Repeat ends this process by the signal that killed the program, or else returns its status.
// Go's runtime handles most signals itself, and only an exec gives them back their default.
func (e Ending) Repeat() int {
	if e.Signal != 0 {
		_ = syscall.Exec("/bin/sh", []string{"sh", "-c", "ulimit -c 0; kill -" + strconv.Itoa(e.Signal) + " $$; exit " + strconv.Itoa(e.Status)}, nil)
	}
	return e.Status
}
