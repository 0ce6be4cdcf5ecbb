package proc

import (
	"strings"

	"golang.org/x/sys/unix"
)

func lookup(pid int) (Process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, err
	}
	return Process{PID: pid, Name: unix.ByteSliceToString(info.Proc.P_comm[:]), parent: int(info.Eproc.Ppid)}, nil
}

// Environ returns the environment that p started with, or nothing if it is another user's.
// The kernel puts p's arguments in front of it.
func (p Process) Environ() []string {
	data, _ := unix.SysctlRaw("kern.procargs2", p.PID)
	return strings.Split(string(data), "\x00")
}
