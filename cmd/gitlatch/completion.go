package main

import "github.com/urfave/cli/v2"

func completionCommand() *cli.Command { return &cli.Command{Name: "completion", Hidden: true} }
