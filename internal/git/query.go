package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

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
//
// It is made of system calls, because os/exec would cost a commit about a millisecond: it
// starts a process of its own to probe the kernel, and a poller and goroutines for the pipes.
type Query struct {
	command string
	pid     int
	pipes   [2]unix.PollFd // stdout and stderr; -1 once closed
	stderr  []byte
	output  string
	err     error
}

// Feed runs git with input.
func (g Client) Feed(input io.Reader, args ...string) *Query {
	q := &Query{command: args[0]}
	var ours, theirs [3]int
	for stream := range ours {
		theirs[stream], ours[stream], q.err = pipe()
		if q.err != nil {
			return q
		}
		if stream > 0 {
			ours[stream], theirs[stream] = theirs[stream], ours[stream]
			q.pipes[stream-1] = unix.PollFd{Fd: int32(ours[stream]), Events: unix.POLLIN}
		}
		defer syscall.Close(theirs[stream])
	}
	attr := syscall.ProcAttr{Dir: g.Dir, Env: g.quietEnv(), Files: []uintptr{uintptr(theirs[0]), uintptr(theirs[1]), uintptr(theirs[2])}}
	if args[0] != "config" { // the monitor is a program that config names, and it makes git rewrite the index
		g = g.With("-c", "core.fsmonitor=false")
	}
	var err error
	q.pid, err = syscall.ForkExec(g.Path, slices.Concat([]string{"git"}, g.Globals, args), &attr)
	if err != nil {
		q.err = errors.Join(fmt.Errorf("cannot run %s: %w", g.Path, err), syscall.Close(ours[1]), syscall.Close(ours[2]))
	}
	if input == nil {
		_ = syscall.Close(ours[0])
		return q
	}
	go func(stdin *os.File) {
		_, _ = io.Copy(stdin, input) // git's status tells if it stopped reading
		_ = stdin.Close()
	}(os.NewFile(uintptr(ours[0]), "stdin"))
	return q
}

func pipe() (read, write int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	err = syscall.Pipe(ends[:])
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return ends[0], ends[1], err
}

// Read gathers stderr meanwhile, so that git never waits to write there.
func (q *Query) Read(p []byte) (int, error) {
	for q.pid != 0 && q.pipes[0].Fd >= 0 {
		if _, err := unix.Poll(q.pipes[:], -1); err != nil && err != syscall.EINTR {
			return 0, err
		} else if err == nil && q.pipes[0].Revents != 0 {
			if n := q.read(0, p); n > 0 {
				return n, nil
			}
		} else if err == nil {
			q.readStderr()
		}
	}
	return 0, io.EOF
}

// read closes a pipe at its end.
func (q *Query) read(stream int, p []byte) int {
	n, err := syscall.Read(int(q.pipes[stream].Fd), p)
	if n <= 0 && err != syscall.EINTR {
		q.closePipe(stream)
	}
	return max(n, 0)
}

func (q *Query) closePipe(stream int) {
	if q.pipes[stream].Fd >= 0 {
		_ = syscall.Close(int(q.pipes[stream].Fd))
		q.pipes[stream].Fd = -1
	}
}

func (q *Query) readStderr() {
	const worthKeeping = 1 << 20
	var chunk [512]byte
	if n := q.read(1, chunk[:]); len(q.stderr) < worthKeeping {
		q.stderr = append(q.stderr, chunk[:n]...)
	}
}

// Close waits for git to end, and returns how it did. It does not wait for the end of stderr,
// which a daemon that git started, such as an ssh master, may hold open.
func (q *Query) Close() error {
	if q.pid == 0 {
		return q.err
	}
	q.closePipe(0)
	var status syscall.WaitStatus
	for ended := 0; ended <= 0 && q.err == nil; {
		options := 0
		if q.pipes[1].Fd >= 0 {
			q.drainStderr(50)
		}
		if q.pipes[1].Fd >= 0 {
			options = syscall.WNOHANG
		}
		ended, q.err = syscall.Wait4(q.pid, &status, options, nil)
		if q.err == syscall.EINTR {
			q.err = nil
		}
	}
	q.drainStderr(0)
	q.closePipe(1)
	q.pid = 0
	if q.err == nil && status.ExitStatus() != 0 {
		q.err = &Error{Command: q.command, Code: status.ExitStatus(), Stderr: string(q.stderr)}
	}
	return q.err
}

// drainStderr reads until the pipe ends, or has been quiet for some milliseconds.
func (q *Query) drainStderr(patience int) {
	for q.pipes[1].Fd >= 0 {
		if ready, err := unix.Poll(q.pipes[1:], patience); ready <= 0 && err != syscall.EINTR {
			return
		} else if err == nil {
			q.readStderr()
		}
	}
}

// Output waits for all that git prints. It may be called again.
func (q *Query) Output() (string, error) {
	if q.pid != 0 {
		var out bytes.Buffer
		_, err := out.ReadFrom(q)
		q.output, q.err = out.String(), cmp.Or(q.Close(), err)
	}
	return q.output, q.err
}
