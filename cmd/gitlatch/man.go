package main

import "github.com/urfave/cli/v2"

func manCommand() *cli.Command { return &cli.Command{Name: "man", Hidden: true} }
