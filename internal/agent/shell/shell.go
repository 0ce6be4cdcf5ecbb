// Package shell foresees the commands that a shell line runs, without running any.
package shell

import (
	"errors"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gitlatch/argv"
)

// Unknown stands for text that the line does not reveal. No real argument can hold it.
const Unknown = "\x00"

const unsetVariable = "gitlatch_unknown"

// Known reports whether the line reveals all of s.
func Known(s string) bool { return !strings.Contains(s, Unknown) }

// Limits that keep the work linear. Past them, functions and loops are no longer unrolled.
const (
	maxDepth    = 24
	maxUnrolled = 2000
	maxValue    = 64 << 10
)

// ErrTooDeep means that scripts within scripts went past the limit.
var ErrTooDeep = errors.New("scripts are nested too deeply")

// walker follows a line as the shell would, on every branch.
type walker struct {
	visitor   Visitor
	vars      *variables
	functions map[string]*syntax.Stmt
	depth     int
	unrolled  int
	capturing bool
	temporary int // how many files mktemp has named
}

// Walk visits what line would do if it were started in dir.
func Walk(line, dir string, env argv.Env, visitor Visitor) {
	w := walker{visitor: visitor, vars: newVariables(env), functions: map[string]*syntax.Stmt{}}
	w.chdir(dir)
	w.script(line, Unknown)
}

func (w *walker) script(source, stdin string) string {
	if w.depth >= maxDepth {
		w.visitor.Unreadable(source, ErrTooDeep)
		return Unknown
	}
	// A part that is not known stays so, as a variable that nobody has set.
	source = strings.ReplaceAll(source, Unknown, "${"+unsetVariable+"}")
	file, err := w.parse(source)
	if err != nil {
		w.visitor.Unreadable(source, err)
		return Unknown
	}
	w.depth++
	defer func() { w.depth-- }()
	return w.list(file.Stmts, stdin)
}

// afford takes on more work of some size, unless that would pass the limit.
func (w *walker) afford(size int) bool {
	if w.unrolled+size > maxUnrolled {
		return false
	}
	w.unrolled += size
	return true
}

func sizeOf(node syntax.Node) int { return int(node.End().Offset()-node.Pos().Offset())/100 + 1 }

// list, like the other walking methods, returns what is printed.
func (w *walker) list(stmts []*syntax.Stmt, stdin string) string {
	var out strings.Builder
	for _, stmt := range stmts {
		printed := w.stmt(stmt, stdin)
		if w.capturing {
			out.WriteString(printed)
		}
	}
	return out.String()
}

func (w *walker) stmt(stmt *syntax.Stmt, stdin string) string {
	if stmt.Background {
		defer w.vars.restore(w.vars.mark())
	}
	type output struct {
		path           string
		appends, taken bool
	}
	var outputs []output
	for _, redirect := range stmt.Redirs {
		target := w.text(redirect.Word)
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = w.heredoc(redirect)
		case syntax.WordHdoc:
			stdin = target + "\n"
		case syntax.RdrIn:
			stdin = Unknown
		case syntax.RdrOut, syntax.RdrClob, syntax.RdrAll, syntax.AppOut, syntax.AppAll:
			appends := redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll
			outputs = append(outputs, output{w.path(target), appends, redirect.N == nil || redirect.N.Value == "1"})
		}
	}
	printed := w.captured(len(outputs) > 0, func() string { return w.command(stmt.Cmd, stdin) })
	for _, o := range outputs {
		content := Unknown
		if o.taken {
			content, printed = printed, ""
		}
		w.visitor.Redirect(o.path, content, o.appends)
	}
	return printed
}

func (w *walker) captured(capture bool, walk func() string) string {
	defer func(was bool) { w.capturing = was }(w.capturing)
	w.capturing = w.capturing || capture
	return walk()
}

// subshell forgets what walk does to the variables and the working folder.
func (w *walker) subshell(walk func() string) string {
	defer w.vars.restore(w.vars.mark())
	return walk()
}

// perhaps walks a branch that may not run, so what it changes is no longer known.
func (w *walker) perhaps(stmts []*syntax.Stmt, stdin string) {
	defer w.vars.blur(w.vars.mark())
	w.list(stmts, stdin)
}

func (w *walker) command(command syntax.Command, stdin string) string {
	switch c := command.(type) {
	case nil:
		return ""
	case *syntax.CallExpr:
		return w.call(c, stdin)
	case *syntax.Block:
		return w.list(c.Stmts, stdin)
	case *syntax.Subshell:
		return w.subshell(func() string { return w.list(c.Stmts, stdin) })
	case *syntax.BinaryCmd:
		return w.binary(c, stdin)
	case *syntax.DeclClause:
		w.declare(c)
		return ""
	case *syntax.FuncDecl:
		if c.Name != nil {
			w.functions[c.Name.Value] = c.Body
		}
		return ""
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			w.list(c.Cond, stdin)
			w.perhaps(c.Then, stdin)
		}
	case *syntax.WhileClause:
		w.list(c.Cond, Unknown)
		w.perhaps(c.Do, Unknown)
	case *syntax.ForClause:
		w.loop(c)
	case *syntax.CaseClause:
		w.text(c.Word)
		for _, item := range c.Items {
			w.perhaps(item.Stmts, stdin)
		}
	default:
		w.within(command)
	}
	return Unknown
}

// within walks the statements and substitutions anywhere below a node.
func (w *walker) within(node syntax.Node) {
	syntax.Walk(node, func(below syntax.Node) bool {
		stmt, isStmt := below.(*syntax.Stmt)
		if isStmt {
			w.subshell(func() string { return w.stmt(stmt, Unknown) })
		}
		return !isStmt
	})
}

func (w *walker) binary(c *syntax.BinaryCmd, stdin string) string {
	switch c.Op {
	case syntax.AndStmt:
		if printed := w.stmt(c.X, stdin) + w.stmt(c.Y, stdin); w.capturing && len(printed) <= maxValue {
			return printed
		}
		return Unknown
	case syntax.OrStmt:
		w.stmt(c.X, stdin)
		w.perhaps([]*syntax.Stmt{c.Y}, stdin)
		return Unknown
	}
	piped := w.subshell(func() string { return w.captured(true, func() string { return w.stmt(c.X, stdin) }) })
	return w.subshell(func() string { return w.stmt(c.Y, piped) })
}

func (w *walker) loop(c *syntax.ForClause) {
	iteration, named := c.Loop.(*syntax.WordIter)
	if !named || iteration.Name == nil {
		w.within(c.Loop)
		w.perhaps(c.Do, Unknown)
		return
	}
	var items []string
	for _, word := range w.words(iteration.Items) {
		items = append(items, word.Paths(w.dir())...)
	}
	if len(items) == 0 || !w.afford(sizeOf(c)*len(items)) {
		items = []string{Unknown}
	}
	for _, item := range items {
		w.vars.set(iteration.Name.Value, item, false)
		w.perhaps(c.Do, Unknown)
	}
}

func (w *walker) declare(c *syntax.DeclClause) {
	exports := c.Variant.Value == "export"
	for _, assign := range c.Args {
		if assign.Name != nil {
			w.assign(assign, exports)
			continue
		}
		word := w.text(assign.Value)
		if name, value, isPair := strings.Cut(word, "="); isPair {
			w.vars.set(name, value, exports)
		}
		exports = exports && word != "-n" || strings.HasPrefix(word, "-") && strings.Contains(word, "x")
	}
}

func (w *walker) assign(assign *syntax.Assign, exports bool) {
	name, value := assign.Name.Value, w.text(assign.Value)
	switch {
	case assign.Array != nil:
		w.within(assign.Array)
		value = Unknown
	case assign.Naked, assign.Append:
		value = w.vars.get(name) + value
	}
	w.vars.set(name, value, exports)
}

func (w *walker) call(c *syntax.CallExpr, stdin string) string {
	words := w.words(c.Args)
	start := w.vars.mark()
	for _, assign := range c.Assigns {
		w.assign(assign, len(words) > 0)
	}
	if len(words) == 0 {
		return ""
	}
	if len(c.Assigns) > 0 {
		defer w.vars.restore(start)
	}
	if body := w.functions[words[0].Text]; body != nil {
		if !w.afford(sizeOf(body)) {
			return Unknown
		}
		// A function named git that calls git means the program, or it would never end.
		delete(w.functions, words[0].Text)
		defer func() { w.functions[words[0].Text] = body }()
		defer w.vars.setPositional(w.vars.setPositional(words[1:]))
		return w.stmt(body, stdin)
	}
	return w.run(words, stdin)
}

func (w *walker) dir() string { return w.vars.get("PWD") }

func (w *walker) path(name string) string { return join(w.dir(), name) }

func (w *walker) chdir(dir string) {
	const longestPath = 4096
	dir = w.path(dir)
	if !Known(dir) || len(dir) > longestPath {
		dir = Unknown
	}
	w.vars.set("OLDPWD", w.dir(), false)
	w.vars.set("PWD", dir, false)
}

// join does not clean a path with an unknown part, which ".." would make vanish.
func join(dir, name string) string {
	if !filepath.IsAbs(name) {
		name = dir + "/" + name
	}
	if !Known(name) {
		return name
	}
	return filepath.Clean(name)
}
