package audit

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// startPruning runs gitlatch prune apart from this process, if the user has files older than
// the one just begun. A shell starts it and ends at once, so that git inherits no child.
func (l Log) startPruning(begun string) {
	if l.Settings.MaxAgeDays == 0 && l.Settings.MaxSizeMB == 0 {
		return
	}
	entries, _ := os.ReadDir(l.Dir)
	if _, suffix, _ := strings.Cut(begun, "."); !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return entry.Name() < begun && strings.HasSuffix(entry.Name(), "."+suffix)
	}) {
		return
	}
	attr := syscall.ProcAttr{Dir: "/", Files: noDescriptors(), Sys: &syscall.SysProcAttr{Setsid: true}}
	pid, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", `"$0" prune >/dev/null 2>&1 &`, l.CLI}, &attr)
	for waiting := err == nil; waiting; waiting = err == syscall.EINTR {
		_, err = syscall.Wait4(pid, nil, 0, nil)
	}
}

// noDescriptors makes a child close every descriptor: whoever reads git's pipes would
// otherwise wait for the child too.
func noDescriptors() []uintptr {
	highest := 2
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		highest = max(highest, fd)
	}
	return slices.Repeat([]uintptr{^uintptr(0)}, highest+1)
}
