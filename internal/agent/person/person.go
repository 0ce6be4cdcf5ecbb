// Package person tells a person at a terminal from an agent, for the commands that loosen a guard.
package person

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"

	"golang.org/x/term"

	"gitlatch/config"
	"gitlatch/internal/agent"
	"gitlatch/internal/sys/text"
)

// Consent is who said yes, and why.
type Consent struct {
	By     string
	Reason string
}

// Ask puts one question to the person at the terminal. They answer "yes", and may add why.
func Ask(allow string, question ...string) (Consent, error) {
	if err := present(allow); err != nil {
		return Consent{}, err
	}
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil || !term.IsTerminal(int(os.Stdin.Fd())) {
		return Consent{}, errors.New("this needs a person at a terminal")
	}
	defer terminal.Close()
	for _, line := range question {
		fmt.Fprintln(terminal, text.Escape(line))
	}
	fmt.Fprint(terminal, `Type "yes" and, for the log, why: `)
	answer, _ := bufio.NewReader(terminal).ReadString('\n')
	answer = strings.TrimSpace(answer)
	word := answer[:strings.IndexAny(answer+" ", " ,:")]
	if !strings.EqualFold(word, "yes") {
		return Consent{}, errors.New("not confirmed")
	}
	return Consent{By: name(), Reason: strings.TrimLeft(answer[len(word):], " ,:")}, nil
}

func present(allow string) error {
	switch {
	case allow == config.AllowNever:
		return errors.New("the policy allows no exceptions")
	case allow == config.AllowRoot && os.Geteuid() != 0:
		return errors.New("the policy lets only root make exceptions")
	}
	if found := agent.Caller(os.Environ()); found.Name != "" {
		return fmt.Errorf("this needs a person, and it was started by an agent (%s): stop and tell the user", found.Name)
	}
	return nil
}

func name() string {
	who := strconv.Itoa(os.Geteuid())
	if account, err := user.LookupId(who); err == nil {
		who = account.Username
	}
	if behind := os.Getenv("SUDO_USER"); behind != "" && os.Geteuid() == 0 {
		return behind + " as " + who
	}
	return who
}
