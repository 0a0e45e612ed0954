// Reins runs one conversation across coding-agent CLIs. See `reins help`.
package main

import (
	"os"

	"github.com/reins/reins/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
