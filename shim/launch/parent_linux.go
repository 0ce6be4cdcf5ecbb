package launch

import "syscall"

// dieWithParent covers SIGKILL, which cannot be forwarded.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
