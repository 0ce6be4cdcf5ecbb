package shell

import (
	"errors"
	"os/exec"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// ErrDoubtful means that a script does not parse here, though a shell may well run it.
var ErrDoubtful = errors.New("a part of this line could not be read, and is left to the shim")

// parse reads a script as bash or zsh would.
func (w *walker) parse(source string) (*syntax.File, error) {
	file, err := parseAs(syntax.LangBash, source)
	if err == nil {
		return file, nil
	}
	if file, zshErr := parseAs(syntax.LangZsh, source); zshErr == nil {
		return file, nil
	}
	const costOfAProcess = maxUnrolled / 10
	if !w.afford(costOfAProcess) {
		return nil, ErrDoubtful
	}
	plain, rejected := reprint(source)
	if rejected {
		return nil, err
	}
	file, err = parseAs(syntax.LangBash, plain)
	if err != nil || plain == "" {
		return nil, ErrDoubtful
	}
	return file, nil
}

func parseAs(language syntax.LangVariant, source string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(source), "")
}

// reprint has bash spell a script out plainly, which runs none of it. bash accepts more than the
// parser does, such as "EOF)" at the end of a here-document. Before 5.1 it cannot print, and gives "".
func reprint(source string) (plain string, rejected bool) {
	bash := exec.Command("/bin/bash", "--pretty-print", "-n", "-O", "extglob", "/dev/stdin")
	bash.Env = []string{}
	bash.Stdin = strings.NewReader(source)
	out, err := bash.Output()
	if err != nil {
		return "", bash.ProcessState.ExitCode() == 1
	}
	return string(out), false
}
