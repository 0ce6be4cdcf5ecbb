package toolcall

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"gitlatch/config"
	"gitlatch/internal/agent/shell"
	"gitlatch/internal/sys/files"
)

// ownPath is a file or a folder of the installation.
type ownPath struct{ path, what string }

// ownFile names the part of gitlatch that a change touches, or returns "".
func (j *judge) ownFile(c fileChange) string {
	if j.own == nil {
		install := j.shim.Install
		j.own = []ownPath{{install.Policy, "gitlatch's installed policy"}, {config.DropInDir(install.Policy), "gitlatch's installed policy"},
			{install.LogDir, "the audit log"}, {filepath.Dir(install.ShimDir), "gitlatch itself"}, {install.CLI, "gitlatch itself"}}
		for i := range j.own {
			j.own[i].path = realPath(j.own[i].path, true)
		}
	}
	for _, own := range j.own {
		if covers(own.path, c.path) || c.kind == removed && covers(c.path, own.path) {
			return own.what
		}
	}
	at := strings.LastIndex(c.path+"/", "/gitlatch/")
	switch {
	case c.swept && c.kind == touched:
	case strings.Contains(c.path, "/gitlatch-spool-") && !c.swept: // this very call moves what a spool holds to the log
		return "the audit log"
	case at >= 0 && files.Exists(c.path[:at]+"/HEAD"):
		return "gitlatch's record of this repository"
	case slices.ContainsFunc(j.Settings(), func(settings string) bool { return j.harmsSettings(c, settings) }):
		return "the settings that register this check"
	}
	return ""
}

func (j *judge) harmsSettings(c fileChange, settings string) bool {
	if filepath.Base(settings) == filepath.Base(c.path) && realPath(settings, true) == c.path {
		return j.unregisters(c)
	}
	return c.kind == removed && covers(c.path, settings) && !covers(c.path, j.Dir) && j.unregisters(fileChange{kind: removed, path: settings})
}

// These are compared with squeezed text.
var (
	offSettings = []string{"disableallhooks:true", "hooksconfig:{enabled:false", "hooksconfig:{disabled:", "hooks=false", "enabled=false",
		"[-gitlatch", ",-gitlatch"}
	neededSettings = []string{"gitlatchhook", "gitlatch", "trusted_hash", "onfailure:block", "failclosed:true", "||exit2", "pretooluse", "beforetool"}
)

// squeeze takes out what does not change the meaning of a setting: case, white space and quotes.
func squeeze(s string) string {
	isFiller := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'\`, r) }
	return strings.ToLower(strings.Join(strings.FieldsFunc(s, isFiller), ""))
}

// unregisters reports whether a change to a runtime's settings loses this hook or turns hooks off.
func (j *judge) unregisters(c fileChange) bool {
	if c.kind == touched || c.kind == disabled {
		return false
	}
	before, after := j.texts(c)
	if c.kind == scripted {
		after = filtered(strings.Split(c.content, "\n"))
	}
	registers := strings.Contains(before, "gitlatch")
	switch strings.TrimSpace(after) {
	case filteredOff:
		return true
	case filteredHooks:
		return registers
	case filteredOther:
		return false
	case shell.Unknown: // a file that another program has made is most likely an edited copy
		return registers && c.source == ""
	}
	if j.trustsProject(before) && !j.trustsProject(after) {
		return true
	}
	before, after = squeeze(before), squeeze(after)
	for _, off := range offSettings {
		// Codex's config also turns servers and plugins off that way.
		if strings.Count(after, off) > strings.Count(before, off) && (off != "enabled=false" || strings.Contains(squeeze(c.old+c.content), "hooks")) {
			return true
		}
	}
	lost := func(needed string) bool { return strings.Contains(before, needed) && !strings.Contains(after, needed) }
	// Taking an off switch out loses the name too, and a list of trusted folders may hold it by chance.
	return registers && !strings.Contains(before, "[-gitlatch") && !strings.Contains(before, "trustedfolders") && slices.ContainsFunc(neededSettings, lost)
}

// trustsProject reports whether Copilot's config lists a folder that lets the project's hook here load.
func (j *judge) trustsProject(config string) bool {
	if !strings.Contains(config, "trustedFolders") {
		return false
	}
	hooked, listed := false, false
	for dir := j.Dir; dir != "/"; dir = filepath.Dir(dir) {
		hooked = hooked || files.Exists(dir+"/.github/hooks/gitlatch.json")
		listed = listed || strings.Contains(config, `"`+dir+`"`)
	}
	return hooked && listed
}

// filters print an edited copy of a file.
const filters = "jq gojq jaq yq sed awk grep perl python python3 node"

// What a filter prints is not known, but its script shows what it would do to a runtime's settings.
const (
	filteredOff   = shell.Unknown + "off"
	filteredHooks = shell.Unknown + "hooks"
	filteredOther = shell.Unknown + "other"
)

var (
	turnsHooksOff = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)disableAllHooks\W*true|hooksConfig|\[\s*["']-gitlatch|\bdel\W+trustedFolders|trustedFolders\s*-?=`)
	})
	dropsHooks = sync.OnceValue(func() *regexp.Regexp {
		const key = `(hooks|PreToolUse|BeforeTool)["'\]]*(\[\d*\])*\s*`
		return regexp.MustCompile(`(?i)^[^+]*gitlatch|^s?/[^/]*(hook|PreToolUse)|\b(del|delete|pop)\b[^)]*` + key + `([,);]|$)|` + key + `\|?=\s*([{[]|null)`)
	})
)

func filtered(args []string) string {
	script := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasSuffix(arg, ".json") || strings.HasSuffix(arg, ".toml") })
	switch {
	case slices.ContainsFunc(script, turnsHooksOff().MatchString):
		return filteredOff
	case slices.ContainsFunc(script, dropsHooks().MatchString):
		return filteredHooks
	}
	return filteredOther
}
