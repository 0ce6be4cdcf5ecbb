package hooks

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/sys/files"
)

// Definition is all that decides what a repository's gates check at some events.
type Definition struct {
	Place
	Folder Folder
	Gates  []Gate
	Events []string
}

// Source is a script or a config that a definition is made of.
type Source struct {
	Path string // from the top of the work tree; empty for one that lies elsewhere
	Text string
	// Named means that another source only mentions it, as a hook does a script that it calls.
	Named bool
}

// Sources reads the gates' scripts, their managers' config, and the scripts that those name.
// What belongs in the work tree is read from tree.
func (d Definition) Sources(tree Tree) []Source {
	var sources []Source
	for _, event := range d.Events {
		if source, ok := d.script(event, tree); ok {
			sources = append(sources, source)
		}
	}
	for _, gate := range d.Gates {
		if gate.Name != "" {
			sources = append(sources, Source{Text: gate.Text})
		}
	}
	add := func(source Source) {
		i := slices.IndexFunc(sources, func(had Source) bool { return had.Path == source.Path })
		switch {
		case i < 0:
			sources = append(sources, source)
		case !source.Named && !strings.Contains(sources[i].Text, source.Text): // another part of package.json
			sources[i].Text += source.Text
		}
	}
	project := d.project()
	// A config may hand over in its turn, as husky 4's does to lint-staged.
	for i := 0; i < len(sources); i++ {
		for _, config := range configsBehind(sources[i].Text, tree.below(project)) {
			config.Path = path.Join(project, config.Path)
			add(config)
		}
	}
	for _, source := range slices.Clone(sources) {
		for _, name := range scriptsNamed(source.Text) {
			if text, ok := tree(name); ok {
				add(Source{Path: name, Text: text, Named: true})
			}
		}
	}
	return sources
}

// project returns the folder in which the gates' manager looks for its config, from the top.
func (d Definition) project() string {
	for _, gate := range d.Gates {
		if gate.Config != "" {
			return path.Dir(gate.Config)
		}
	}
	return "."
}

// script returns the file with an event's checks: the hook, or the user's script behind a stub.
func (d Definition) script(event string, tree Tree) (Source, bool) {
	file := filepath.Join(d.Folder.Path, event)
	if IsStubFolder(d.Folder.Path) {
		file = filepath.Join(filepath.Dir(d.Folder.Path), event)
	}
	live := slices.IndexFunc(d.Gates, func(gate Gate) bool { return gate.Event == event && gate.Name == "" })
	if live >= 0 {
		target, _ := filepath.EvalSymlinks(d.Gates[live].Script)
		file = cmp.Or(target, file)
	}
	if relative, ok := d.InWorkTree(file); ok {
		text, found := tree(relative)
		return Source{Path: relative, Text: text}, found
	}
	if live < 0 {
		return Source{}, false
	}
	return Source{Text: d.Gates[live].Text}, true
}

// InWorkTree returns a file's path from the top, if it is one that a commit could hold.
func (p Place) InWorkTree(file string) (string, bool) {
	_, inGitDir := files.Within(p.Repo.CommonDir, file)
	relative, inside := files.Within(p.Repo.WorkTree, file)
	return relative, inside && !inGitDir
}

// lintStagedConfigs say what a husky hook really checks, in most projects that have one.
var lintStagedConfigs = []string{".lintstagedrc", ".lintstagedrc.json", ".lintstagedrc.yaml", ".lintstagedrc.yml", ".lintstagedrc.js",
	".lintstagedrc.cjs", ".lintstagedrc.mjs", "lint-staged.config.js", "lint-staged.config.cjs", "lint-staged.config.mjs", `package.json:"lint-staged":{`}

// configsBehind returns the config of the programs that a script hands over to.
func configsBehind(script string, tree Tree) []Source {
	var configs []string
	for i := range Managers {
		if Managers[i].marked(script) {
			configs = slices.Concat(configs, Managers[i].Reads, Managers[i].Configs)
		}
	}
	if strings.Contains(script, "lint-staged") {
		configs = append(configs, lintStagedConfigs...)
	}
	var sources []Source
	for _, config := range configs {
		file, opening, _ := strings.Cut(config, ":")
		if strings.HasSuffix(file, "EVENT") { // a script, which has been read
			continue
		}
		text, ok := tree(file)
		if ok && opening != "" {
			text, ok = section(text, opening)
		}
		if ok {
			sources = append(sources, Source{Path: file, Text: text})
		}
	}
	return sources
}

// section returns one object of a JSON file, without white space. The rest of a package.json changes all the time.
func section(text, opening string) (string, bool) {
	_, rest, found := strings.Cut(strings.Join(strings.Fields(text), ""), opening)
	depth := 1
	for i, c := range rest {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return rest[:i], found
		}
	}
	return rest, found
}

var scriptEndings = []string{".sh", ".bash", ".py", ".rb", ".pl", ".js", ".cjs", ".mjs"}

// scriptsNamed returns the words of a text that look like the path of a script, from the top.
func scriptsNamed(text string) []string {
	const most = 32
	var names []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`;&|()[]{},=:", r) }) {
		folder, _, below := strings.Cut(word, "/")
		isScript := below && slices.Contains([]string{".", "scripts", "script", "bin", "tools"}, folder) || slices.Contains(scriptEndings, path.Ext(word))
		if isScript && filepath.IsLocal(word) && !strings.ContainsAny(word, "$*\x00") && len(names) < most {
			names = append(names, path.Clean(word))
		}
	}
	return names
}

// Reads reports whether a source uses a variable: as a shell does, or by its name in quotes or after a dot.
func (s Source) Reads(name string) bool {
	isNameByte := func(c byte) bool {
		return c == '_' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9'
	}
	pieces := strings.Split(s.Text, name)
	for i, before := range pieces[:len(pieces)-1] {
		after := pieces[i+1]
		if before != "" && strings.ContainsRune(`${"'.`, rune(before[len(before)-1])) && (after == "" || !isNameByte(after[0])) {
			return true
		}
	}
	return false
}

// Digest stands for the content of some sources. A checkout may have turned their line ends into CRLF.
func Digest(sources []Source) string {
	sum := sha256.New()
	for _, source := range sources {
		sum.Write([]byte(strings.ReplaceAll(source.Text, "\r\n", "\n") + "\x00"))
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
