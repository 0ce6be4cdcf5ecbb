//go:build !keepsignals

package realgit

// In a plain go build, only an ignored SIGHUP or SIGINT survives the runtime.
func ignoreInherited() {}
