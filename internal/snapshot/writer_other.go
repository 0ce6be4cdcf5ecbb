//go:build !linux

package snapshot

// hasNoWriter cannot tell here, so every lost file is copied.
func hasNoWriter(string) bool { return false }
