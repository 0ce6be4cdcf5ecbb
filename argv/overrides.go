package argv

import (
	"strconv"
	"strings"
)

const (
	countVariable = "GIT_CONFIG_COUNT"
	keyVariable   = "GIT_CONFIG_KEY_"
	valueVariable = "GIT_CONFIG_VALUE_"
)

// ParametersVariable is how git hands its -c options to its children.
const ParametersVariable = "GIT_CONFIG_PARAMETERS"

// Overrides returns the config that the call itself carries, weakest first. Where git dies on
// a malformed entry, the entries before it are returned.
func (inv *Invocation) Overrides() []Part {
	all := append(countedConfig(inv.Env), parameterConfig(inv.Env.Get(ParametersVariable))...)
	for _, option := range inv.globals {
		s := Part{kind: globalConfig, at: option.at, end: option.at + option.words}
		switch option.name {
		case "-c":
			s.setPair(option.value)
			s.Text = "-c " + option.value
		case "--config-env":
			cut := strings.LastIndexByte(option.value, '=')
			s.Key, s.Value = CanonicalKey(option.value[:max(cut, 0)]), inv.Env.Get(option.value[cut+1:])
			s.Text = "--config-env " + option.value
		default:
			continue
		}
		all = append(all, s)
	}
	return all
}

func (p *Part) setPair(pair string) {
	key, value, hasValue := strings.Cut(pair, "=")
	p.Key, p.Value, p.Bare = CanonicalKey(strings.TrimSpace(key)), value, !hasValue
}

// CanonicalKey lower-cases a config key as git does: all but the subsection.
func CanonicalKey(key string) string {
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first < 0 {
		return key
	}
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}

func countedConfig(env Env) []Part {
	// git reads the count with strtoul, so " +01" is 1.
	count, _ := strconv.Atoi(strings.TrimLeft(env.Get(countVariable), " \t\n\v\f\r"))
	if count <= 0 {
		return nil
	}
	numbered := map[string]string{}
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_CONFIG_") {
			numbered[name] = value
		}
	}
	var all []Part
	for i := range count {
		n := strconv.Itoa(i)
		key, hasKey := numbered[keyVariable+n]
		value, hasValue := numbered[valueVariable+n]
		if !hasKey || !hasValue {
			break
		}
		text := key + "=" + value + " (from " + keyVariable + n + ")"
		all = append(all, Part{kind: countedEntry, at: i, Key: CanonicalKey(key), Value: value, Text: text})
	}
	return all
}

// parameterConfig reads 'key=value', 'key'='value' and 'key'= entries.
func parameterConfig(list string) []Part {
	const space = " \t\n\r"
	var all []Part
	for rest := list; rest != ""; {
		s := Part{kind: parameterEntry, at: len(list) - len(rest)}
		var key string
		var ok bool
		key, rest, ok = dequote(rest)
		if !ok {
			break
		}
		if after, separate := strings.CutPrefix(rest, "="); separate {
			s.Key = CanonicalKey(key)
			s.Value, rest, ok = dequote(after)
			s.Bare = !ok
		} else {
			s.setPair(key)
		}
		if rest != "" && !strings.Contains(space, rest[:1]) {
			break
		}
		rest = strings.TrimLeft(rest, space)
		s.end, s.Text = len(list)-len(rest), s.Key+"="+s.Value+" (from "+ParametersVariable+")"
		all = append(all, s)
	}
	return all
}

// dequote reads one single-quoted word, in which a quote or "!" is written outside the
// quotes after a backslash. Without such a word it returns all of s as the rest.
func dequote(s string) (word, rest string, ok bool) {
	var out strings.Builder
	for rest = s; strings.HasPrefix(rest, "'"); {
		var part string
		part, rest, ok = strings.Cut(rest[1:], "'")
		if !ok {
			break
		}
		out.WriteString(part)
		if !strings.HasPrefix(rest, `\''`) && !strings.HasPrefix(rest, `\!'`) {
			return out.String(), rest, true
		}
		out.WriteByte(rest[1])
		rest = rest[2:]
	}
	return "", s, false
}
