package main

import "github.com/urfave/cli/v2"

func setupCommand() *cli.Command { return &cli.Command{Name: "setup", Hidden: true} }
