// Package layout finds an installation's files from the place of the running binary.
// The environment has no say in it.
package layout

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// ShimSuffix ends the path of every installed shim.
const ShimSuffix = "/lib/gitlatch/bin/git"

// Layout names the files of one installation.
type Layout struct {
	Prefix  string
	CLI     string // the gitlatch command
	Shim    string // the binary named git
	ShimDir string // goes first on PATH
	ExecDir string // stands in for git's exec path while git runs the user's text
	Policy  string
	LogDir  string
}

// Find returns the installation that the running binary belongs to.
func Find() (Layout, error) {
	self, err := os.Executable()
	if err == nil && runtime.GOOS != "linux" { // /proc/self/exe has no links left
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return Layout{}, fmt.Errorf("cannot find where gitlatch is installed: %w", err)
	}
	if prefix, ok := strings.CutSuffix(self, ShimSuffix); ok {
		return At(prefix), nil
	}
	return At(filepath.Dir(filepath.Dir(self))), nil
}

// At returns the installation under prefix. System and user installs keep the policy and
// the log elsewhere, and say where with the links lib/gitlatch/etc and lib/gitlatch/log.
func At(prefix string) Layout {
	prefix = strings.TrimSuffix(prefix, "/")
	lib := prefix + "/lib/gitlatch"
	etc, _ := os.Readlink(lib + "/etc")
	log, _ := os.Readlink(lib + "/log")
	return Layout{
		Prefix:  cmp.Or(prefix, "/"),
		CLI:     prefix + "/bin/gitlatch",
		Shim:    prefix + ShimSuffix,
		ShimDir: lib + "/bin",
		ExecDir: lib + "/exec",
		Policy:  cmp.Or(etc, prefix+"/etc/gitlatch") + "/policy.toml",
		LogDir:  cmp.Or(log, prefix+"/var/log/gitlatch"),
	}
}
