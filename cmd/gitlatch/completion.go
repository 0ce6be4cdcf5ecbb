package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// Each script hands the words before the cursor to `gitlatch completion words`, and leaves what
// follows a "--" to the shell. The library's own completion would run the half-typed command.
const (
	bashCompletion = `_gitlatch() {
	local i word
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			declare -F _command_offset >/dev/null && _command_offset $((i + 1))
			return
		fi
	done
	COMPREPLY=()
	while read -r word _; do
		[[ $word == "${COMP_WORDS[COMP_CWORD]}"* ]] && COMPREPLY+=("$word")
	done < <(gitlatch completion words "${COMP_WORDS[@]:1:COMP_CWORD-1}")
}
complete -o default -F _gitlatch gitlatch
`
	zshCompletion = `#compdef gitlatch
_gitlatch() {
	local dashes=${words[(i)--]}
	if ((dashes < CURRENT)); then
		shift dashes words
		((CURRENT -= dashes))
		_normal
		return
	fi
	local -a offers=(${(f)"$(gitlatch completion words "${(@)words[2,CURRENT-1]}")"})
	offers=(${offers/$'\t'/:})
	_describe gitlatch offers || _files
}
if [[ $funcstack[1] == _gitlatch ]]; then _gitlatch; else compdef _gitlatch gitlatch; fi
`
	fishCompletion = `function __gitlatch_complete
	set -l words (commandline -opc)
	if set -l dashes (contains -i -- -- $words)
		set -e words[1..$dashes]
		complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))
	else
		set -e words[1]
		gitlatch completion words $words | string match -r '.+'; or __fish_complete_path (commandline -ct)
	end
end
complete -c gitlatch -f -a '(__gitlatch_complete)'
`
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:            "completion",
		Usage:           "print a shell's completion script",
		ArgsUsage:       "bash|zsh|fish",
		Description:     "The installer has put these where the shells look for them.\n\nExample:\n   gitlatch completion bash",
		HideHelpCommand: true,
		Action: func(c *cli.Context) error {
			if c.Args().First() == "words" {
				offer(c.App, c.Args().Tail())
				return nil
			}
			script, ok := map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[c.Args().First()]
			if !ok || c.NArg() > 1 {
				return errors.New("name one of bash, zsh and fish, as in: gitlatch completion bash")
			}
			_, err := fmt.Print(script)
			return err
		},
	}
}

// offer prints what may follow the typed words, a word and its meaning a line.
func offer(app *cli.App, typed []string) {
	if len(typed) == 0 || slices.Equal(typed, []string{"help"}) {
		for _, command := range app.VisibleCommands() {
			fmt.Printf("%s\t%s\n", command.Name, command.Usage)
		}
		offerFlags(app.VisibleFlags())
		return
	}
	command := app.Command(typed[0])
	if command == nil {
		return
	}
	for _, flag := range command.VisibleFlags() {
		doc, ok := flag.(cli.DocGenerationFlag)
		if ok && doc.TakesValue() && slices.Contains(flag.Names(), strings.TrimLeft(typed[len(typed)-1], "-")) && len(typed) > 1 {
			offerChoices(doc.GetUsage(), nil)
			return
		}
	}
	offerChoices(command.ArgsUsage, typed)
	offerFlags(append(command.VisibleFlags(), cli.HelpFlag))
}

func offerFlags(flags []cli.Flag) {
	for _, flag := range flags {
		_, usage, _ := strings.Cut(flag.String(), "\t")
		fmt.Printf("--%s\t%s\n", flag.Names()[0], usage)
	}
}

// offerChoices offers what a help text lists as "a|b" or as "a, b or c", unless one has been typed.
func offerChoices(help string, typed []string) {
	list := regexp.MustCompile(`[a-z]+((\|[a-z]+)+|((, or|,| or) [a-z]+){2,})`).FindString(strings.ReplaceAll(help, "`", ""))
	choices := strings.Fields(strings.NewReplacer("|", " ", ",", "", " or ", " ").Replace(list))
	if len(choices) > 0 && !slices.ContainsFunc(typed, func(word string) bool { return slices.Contains(choices, word) }) {
		fmt.Println(strings.Join(choices, "\n"))
	}
}
