package proc

import (
	"encoding/binary"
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
func (p Process) Environ() []string {
	_, env := p.start()
	return env
}

// Args returns p's command line.
func (p Process) Args() []string {
	args, _ := p.start()
	return args
}

// start reads the count of arguments, the program's path, padding, the arguments and the environment.
func (p Process) start() (args, env []string) {
	data, _ := unix.SysctlRaw("kern.procargs2", p.PID)
	if len(data) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	all := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(data)), len(all))
	return all[:count], all[count:]
}
