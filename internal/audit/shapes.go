package audit

import (
	"strings"
	"unicode"
)

// Well-known tokens: how each begins, and how many characters follow at least.
var tokenShapes = []struct {
	prefix string
	tail   int
}{
	{"ghp_", 20}, {"gho_", 20}, {"ghu_", 20}, {"ghs_", 20}, {"ghr_", 20}, {"github_pat_", 20},
	{"glpat-", 16}, {"gldt-", 16}, {"glrt-", 16}, {"glptt-", 16}, {"ATBB", 24}, {"ATATT", 24},
	{"xoxb-", 10}, {"xoxp-", 10}, {"xoxa-", 10}, {"xoxs-", 10}, {"xapp-", 10},
	{"sk_live_", 16}, {"sk_test_", 16}, {"rk_live_", 16}, {"AIza", 30}, {"ya29.", 20}, {"eyJ", 30},
}

// These begin ordinary names too, so they count only before a long run of letters and digits.
var weakPrefixes = []string{"sk-", "AKIA", "ASIA", "npm_", "pypi-", "hf_"}

// firstBytes are those of all the prefixes, so that most places in a word cost one look.
const firstBytes = "gAxsryenph"

const joints = "-_."

// isToken looks for a token at the start of a word, after each joint, and after each letter of a
// bundle of short options, such as -qS. Elsewhere a prefix may be part of a plain word, as in
// "laughs_", so it counts only before letters mixed with digits.
func isToken(word string) bool {
	const shortest = 15
	inOptions := strings.HasPrefix(word, "-")
	for i := 0; i+shortest <= len(word); i++ {
		afterJoint := i == 0 || strings.IndexByte(joints, word[i-1]) >= 0
		if afterJoint && i > 1 {
			inOptions = false
		}
		if strings.IndexByte(firstBytes, word[i]) >= 0 && beginsToken(word[i:min(len(word), i+120)], afterJoint || inOptions) {
			return true
		}
	}
	return false
}

func beginsToken(s string, atBoundary bool) bool {
	for _, shape := range tokenShapes {
		if tail, found := strings.CutPrefix(s, shape.prefix); found && len(tail) >= shape.tail {
			return atBoundary || strings.ContainsFunc(longRun(tail), unicode.IsDigit)
		}
	}
	for _, prefix := range weakPrefixes {
		if tail, found := strings.CutPrefix(s, prefix); found {
			return atBoundary && longRun(tail) != ""
		}
	}
	return false
}

// longRun returns the first 16 or more characters without a joint, or "".
func longRun(word string) string {
	for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(joints, r) }) {
		if len(run) >= 16 {
			return run
		}
	}
	return ""
}

// address returns the beginning of s, as far as one address can reach.
func address(s string) string {
	s, _, _ = strings.Cut(s[:min(len(s), 4096)], " ")
	s, _, _ = strings.Cut(s, "\n")
	return s
}

// loginLength returns how much of what follows a URL's "://" is a user and a password.
// A password may hold slashes and at signs that nobody encoded.
func loginLength(url string) int {
	url = address(url)
	if !strings.Contains(url, "@") {
		return 0
	}
	authority, _, _ := strings.Cut(url, "/")
	at := strings.LastIndexByte(authority, '@')
	_, port, hasColon := strings.Cut(authority, ":")
	if authority == "" || isDomain(authority[at+1:]) && (at >= 0 || !hasColon) {
		return max(at, 0)
	}
	for i := len(authority); i < len(url); i++ {
		if url[i] == '@' && isDomain(url[i+1:]) {
			return i
		}
	}
	if at < 0 && hasColon && !isPort(port) {
		at = strings.IndexByte(url, '@')
	}
	return max(at, 0)
}

// passwordLength finds the password in user:password@host, given what is on each side of the colon.
// Paths in a commit look much the same: HEAD:logo@2x.png, main:node_modules/@scope.
func passwordLength(user, rest string) int {
	rest = address(rest)
	if user == "HEAD" || user == "mailto" || strings.IndexByte(rest, '@') < 0 {
		return 0
	}
	at := strings.LastIndexByte(rest, '@')
	host := rest[at+1:]
	isName := host != "" && unicode.IsLetter(rune(host[0])) && !strings.HasPrefix(host, "sha256:")
	if isDomain(host) || isName && !strings.HasSuffix(rest[:at], "/") {
		return at
	}
	return 0
}

// isDomain reports whether s begins with what can hardly be anything but a host.
func isDomain(s string) bool {
	end := 0
	for end < len(s) && isWordByte(s[end]) {
		end++
	}
	name := s[:end]
	switch {
	case name == "":
		return strings.HasPrefix(s, "[") // IPv6
	case strings.HasPrefix(s[end:], "@"), strings.HasPrefix(name, "2x."), strings.HasPrefix(name, "3x."): // more of the password, or logo@2x.png
		return false
	case strings.Trim(name, "0123456789.") == "":
		return strings.Count(name, ".") == 3
	}
	return name == "localhost" || strings.Contains(name, ".")
}

func isPort(s string) bool { return s != "" && strings.Trim(s, "0123456789:]") == "" }
