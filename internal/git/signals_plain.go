//go:build !keepsignals

package git

// In a plain go build, only an ignored SIGHUP or SIGINT survives the runtime.
func ignoreInherited() {}
