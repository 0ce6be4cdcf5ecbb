package audit

import (
	"iter"
	"slices"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Words that make a name's value a secret, at its end or before an underscore.
var secretNames = []string{"token", "secret", "password", "passwd", "passphrase", "apikey", "api_key",
	"accesskey", "access_key", "privatekey", "private_key", "authorization", "cookie", "extraheader"}

// RedactArgs yields each word redacted. A word is also a secret if the one before names one,
// as in "config github.token VALUE" and "--password VALUE".
func RedactArgs(args []string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		inConfig, named := false, false
		for i, word := range args {
			// After a config key, a word with one dash is its value all the same.
			isOption := strings.HasPrefix(word, "--") || strings.HasPrefix(word, "-") && !inConfig
			if named && !isOption {
				word = redactValue(word)
			}
			named = namesNextWord(args[i], inConfig) || named && inConfig && word == "--"
			if !yield(i, Redact(word)) {
				return
			}
			inConfig = inConfig || word == "config"
		}
	}
}

func namesNextWord(word string, inConfig bool) bool {
	isName := strings.HasPrefix(word, "--") && !strings.Contains(word, "=") || inConfig && strings.Contains(word, ".")
	return isName && !strings.Contains(word, " ") && isSecretName(word)
}

// isSecretName judges the last part of a name, so that branch.fix-token.remote is none.
func isSecretName(name string) bool {
	name = strings.ToLower(name[strings.LastIndexAny(name, "./")+1:])
	switch {
	case strings.HasSuffix(name, "askpass"), strings.HasSuffix(name, "bypass"):
		return false
	case strings.HasSuffix(name, "pass"), strings.HasSuffix(name, "key"), strings.HasSuffix(name, "_pat"), name == "pat":
		return true
	}
	return slices.ContainsFunc(secretNames, func(secret string) bool {
		return strings.HasSuffix(name, secret) || strings.Contains(name, secret+"_")
	})
}

// redactValue keeps a header's name.
func redactValue(value string) string {
	if name, _, isHeader := strings.Cut(value, ": "); isHeader && len(name) < 40 && !strings.Contains(name, " ") {
		return name + ": " + Mask
	}
	return Mask
}

// Redact hides URL credentials, the values of secret-looking names and headers, private keys
// and well-known tokens. It reads s once and compiles nothing: every git call pays for it.
func Redact(s string) string {
	var out strings.Builder
	copied := 0
	for start := 0; start < len(s); {
		end := start
		for end < len(s) && isWordByte(s[end]) {
			end++
		}
		if from, to := secretAt(s, start, end); from < to {
			out.WriteString(s[copied:from])
			out.WriteString(Mask)
			copied, end = to, to
		}
		start = max(end, start+1)
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

// HasSecret reports whether Redact would hide a part of s.
func HasSecret(s string) bool { return Redact(s) != s }

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'
}

// secretAt returns the span of the secret that the word s[start:end] is or introduces.
func secretAt(s string, start, end int) (from, to int) {
	word, rest := s[start:end], s[end:]
	until := func(from int, stops string) (int, int) {
		if length := strings.IndexAny(s[from:], stops); length >= 0 {
			return from, from + length
		}
		return from, len(s)
	}
	switch {
	case word == "":
	case isToken(word):
		return start, end
	case word == "-----BEGIN" && strings.Contains(rest[:min(len(rest), 40)], "PRIVATE KEY"):
		return start, len(s)
	case strings.HasPrefix(rest, "://"):
		from = end + len("://")
		login := s[from : from+loginLength(s[from:])]
		if !strings.Contains(word, "ssh") || strings.Contains(login, ":") {
			return from, from + len(login)
		}
	case strings.HasPrefix(rest, "=") && strings.HasSuffix(strings.ToLower(word), "extraheader"):
		from, to = until(end+1, "\n")
		return from + len(redactValue(s[from:to])) - len(Mask), to
	case strings.HasPrefix(rest, "'='") && isSecretName(word):
		return until(end+len("'='"), "'")
	case strings.HasPrefix(rest, "=") && isSecretName(word):
		switch {
		case strings.HasPrefix(rest, `="`), strings.HasPrefix(rest, "='"):
			return until(end+2, rest[1:2])
		case word != strings.ToUpper(word) && start < 256 && !strings.ContainsAny(s[:start], " \n?&"): // a whole argument, such as a config override
			return end + 1, len(s)
		}
		return until(end+1, " \n&;'\"")
	case strings.HasPrefix(rest, ":") && isSecretHeader(word):
		return until(len(s)-len(strings.TrimLeft(rest[1:], " ")), "\n'\"")
	case strings.HasPrefix(rest, ":"):
		if length := passwordLength(word, rest[1:]); length > 0 {
			return start, end + 1 + length
		}
	}
	return 0, 0
}

// isSecretHeader leaves commit subjects such as "token: refresh early" readable.
func isSecretHeader(name string) bool {
	name = strings.ToLower(name)
	return name == "authorization" || name == "cookie" || name == "private-token" || name == "job-token" || name == "api-key" ||
		(strings.HasPrefix(name, "x-") || strings.HasPrefix(name, "proxy-")) && isSecretName(name)
}
