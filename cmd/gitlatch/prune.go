package main

import "github.com/urfave/cli/v2"

func pruneCommand() *cli.Command { return &cli.Command{Name: "prune", Hidden: true} }
