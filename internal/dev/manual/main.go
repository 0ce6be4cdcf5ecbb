// Command manual writes the manual pages for scripts/build: gitlatch(1) from a built program's
// help, and gitlatch.toml(5) from the policy's schema.
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"strings"

	"gitlatch/config"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: manual GITLATCH MANDIR")
	}
	if err := write(os.Args[1], os.Args[2]); err != nil {
		log.Fatal("manual: ", err)
	}
}

func write(program, folder string) error {
	ask := func(args ...string) (string, error) {
		out, err := exec.Command(program, args...).Output()
		return string(out), err
	}
	version, err := ask("--version")
	if err != nil {
		return err
	}
	release := strings.Replace(strings.TrimSpace(version), " version ", " ", 1)
	command, policy := &page{release: release}, &page{release: release}
	if err := errors.Join(commandPage(command, ask), policyPage(policy, config.Schema)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(folder+"/man1/gitlatch.1", command.Bytes(), 0o644),
		os.WriteFile(folder+"/man5/gitlatch.toml.5", policy.Bytes(), 0o644))
}
