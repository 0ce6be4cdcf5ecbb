package argv

import "slices"

// Global options that take the next word, and those after which git runs no subcommand.
const (
	valueGlobals = "-C -c --attr-source --config-env --git-dir --namespace --shallow-file --super-prefix --work-tree"
	finalGlobals = "-h -v --exec-path --help --html-path --info-path --man-path --version"
)

// Builtins of every supported git, which no alias or program can replace. Those that only
// some versions have are left out, as are the deprecated ones, which an alias may replace.
const (
	readOnlyBuiltins = `annotate archive blame cat-file check-attr check-ignore check-mailmap
		check-ref-format cherry column count-objects describe diff diff-files diff-index diff-tree
		fast-export fmt-merge-msg for-each-ref get-tar-commit-id grep help log ls-files ls-remote
		ls-tree merge-base name-rev patch-id pickaxe range-diff rev-list rev-parse shortlog show
		show-branch show-index show-ref status stripspace upload-archive upload-pack var
		verify-commit verify-pack verify-tag version`
	otherBuiltins = `add am apply branch bugreport bundle checkout checkout-index cherry-pick clean
		clone commit commit-graph commit-tree config credential credential-cache credential-store
		difftool fast-import fetch fetch-pack for-each-repo format-patch fsck fsck-objects gc
		hash-object index-pack init init-db interpret-trailers mailinfo mailsplit maintenance merge
		merge-file merge-index merge-ours merge-recursive merge-subtree merge-tree mktag mktree
		multi-pack-index mv notes pack-objects pack-refs prune prune-packed pull push read-tree rebase
		receive-pack reflog remote remote-ext remote-fd repack replace rerere reset restore revert rm
		send-pack sparse-checkout stage stash submodule--helper switch symbolic-ref tag unpack-file
		unpack-objects update-index update-ref update-server-info worktree write-tree`
	deprecatedBuiltins = "pack-redundant whatchanged"
)

func isBuiltin(name string) bool { return has(readOnlyBuiltins, name) || has(otherBuiltins, name) }

// Builtin reports whether the subcommand is certainly git's own. Any other may be an alias.
func (inv *Invocation) Builtin() bool { return isBuiltin(inv.Command) }

// Deprecated reports whether the subcommand is a builtin that an alias replaces from git 2.51.1 on.
func (inv *Invocation) Deprecated() bool { return has(deprecatedBuiltins, inv.Command) }

// AlwaysReadOnly reports whether no call of the subcommand changes a repository.
func (inv *Invocation) AlwaysReadOnly() bool { return has(readOnlyBuiltins, inv.Command) }

// ReadOnly reports whether the call certainly changes nothing in a repository.
func (inv *Invocation) ReadOnly() bool {
	if inv.Command == "" || inv.AlwaysReadOnly() {
		return true
	}
	first, bare := inv.Operand(0), len(inv.Operands) == 0
	switch inv.Command {
	case "branch":
		return !inv.On("delete", "D", "move", "M", "copy", "C", "set-upstream-to", "unset-upstream", "edit-description") &&
			!inv.Doubtful && (bare || inv.On("list", "contains", "merged", "points-at"))
	case "tag":
		return !inv.On("delete") && !inv.Doubtful && (bare || inv.On("list", "n", "verify", "contains", "merged", "points-at"))
	case "config":
		_, writes := inv.ConfigWrite()
		return !writes
	case "hash-object":
		return !inv.On("w")
	case "notes":
		return bare || has("list show get-ref", first)
	case "reflog":
		return !slices.ContainsFunc(inv.Operands, func(word string) bool { return has("expire delete drop write", word) })
	case "remote":
		return bare || has("get-url show", first)
	case "stash", "worktree":
		return has("list show", inv.Verb)
	case "symbolic-ref":
		return len(inv.Operands) < 2 && !inv.On("delete")
	}
	return false
}

// ConfigWrite is what a call of git config changes.
type ConfigWrite struct {
	Key, Value string // set only if the call stores a value
}

// ConfigWrite reports whether the call is a git config that writes, in the old or the new syntax.
func (inv *Invocation) ConfigWrite() (write ConfigWrite, ok bool) {
	switch {
	case !inv.Is("config") || has("get list", inv.Verb):
	case has("unset edit rename-section remove-section", inv.Verb), inv.On("unset", "unset-all", "edit", "rename-section", "remove-section"):
		return write, true
	case len(inv.Operands) >= 2 && !inv.On("get", "get-all", "get-regexp", "get-urlmatch", "get-color", "get-colorbool", "list"):
		return ConfigWrite{CanonicalKey(inv.Operands[0]), inv.Operands[1]}, true
	}
	return write, false
}
