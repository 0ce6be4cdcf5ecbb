//go:build !linux

package launch

import "syscall"

// Only Linux can tie a child to its parent, so elsewhere git outlives a SIGKILL sent to the shim alone.
func dieWithParent() *syscall.SysProcAttr { return nil }
