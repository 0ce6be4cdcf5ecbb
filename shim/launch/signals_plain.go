//go:build !keepsignals

package launch

import "syscall"

// In a plain go build, only an ignored SIGHUP or SIGINT survives the runtime.
func ignoreInherited(...syscall.Signal) {}
