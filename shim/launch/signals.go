//go:build keepsignals

package launch

import (
	"os/signal"
	"slices"
	"syscall"
	_ "unsafe" // for go:linkname
)

// inherited holds the signal handlers that the process started with. The runtime replaces them
// before main and has no API for them, so exec would reset those that the caller ignores.
// The reference needs -checklinkname=0, which scripts/build passes along with the tag.
//
//go:linkname inherited runtime.fwdSig
var inherited [32]uintptr

func ignoreInherited(except ...syscall.Signal) {
	const ignore = 1 // SIG_IGN
	for number, handler := range inherited {
		if handler == ignore && !slices.Contains(except, syscall.Signal(number)) {
			signal.Ignore(syscall.Signal(number))
		}
	}
}
