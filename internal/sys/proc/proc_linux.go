package proc

import (
	"fmt"
	"os"
	"strings"
)

func lookup(pid int) (Process, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return Process{}, err
	}
	// The name stands in parentheses and may hold some itself.
	stat := string(data)
	open, end := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	if open < 0 || end < open {
		return Process{}, fmt.Errorf("process %d has no name", pid)
	}
	process := Process{PID: pid, Name: stat[open+1 : end]}
	var state string
	_, err = fmt.Sscan(stat[end+1:], &state, &process.parent)
	return process, err
}

// Environ returns the environment that p started with, or nothing if it is another user's.
func (p Process) Environ() []string { return p.list("environ") }

// Args returns p's command line.
func (p Process) Args() []string { return p.list("cmdline") }

func (p Process) list(name string) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID, name))
	return strings.Split(string(data), "\x00")
}
