package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/fspath"
)

func (a *app) flowCheckCommand() *cobra.Command {
	var dir, format string
	cmd := &cobra.Command{
		Use:   "check [FILE...]",
		Short: "Report what is wrong with flow files, and run nothing",
		Long: `Check flows, by file or by name, and those that they call. With none named, check
all of this project's and your own. Each fault is a line, as FILE:LINE: MESSAGE,
and the exit code is then 2.`,
		Example:           "  reins flow check\n  reins flow check .reins/flows/review.yaml",
		Args:              arguments,
		ValidArgsFunction: completeFiles,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, words []string) error {
			library, err := flow.New(rt).Library(ctx, dir)
			if err != nil {
				return err
			}
			return a.checkFlows(library, words, format)
		}),
	}
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "the project's `folder`, instead of this one")
	formatFlag(cmd, &format, formatText, formatJSON)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

func (a *app) checkFlows(library spec.Library, words []string, format string) error {
	results, err := loadEach(library, words)
	if err != nil {
		return err
	}
	problems := spec.Problems{}
	var missing []error
	for _, err := range results {
		found, ok := errors.AsType[spec.Problems](err)
		if !ok {
			missing = append(missing, err)
		}
		for _, p := range found {
			if p.Path = fromHere(p.Path); !slices.Contains(problems, p) {
				problems = append(problems, p)
			}
		}
	}
	if format == formatJSON {
		if err := a.printJSON(problems); err != nil {
			return err
		}
	} else {
		for _, p := range problems {
			a.Out.Line(console.Bold(fmt.Sprintf("%s:%d: ", console.OneLine(p.Path), p.Line)), console.Plain(console.OneLine(p.Message)))
		}
	}
	switch err := errors.Join(missing...); {
	case err != nil:
		return usagef("%v", err)
	case len(problems) > 0:
		return usagef("found %s", console.Count(len(problems), "problem"))
	case len(results) == 0:
		return usagef("there are no flows to check; `reins init` writes examples")
	}
	a.tell("Checked %s, and found no problem.", console.Count(len(results), "flow"))
	return nil
}

// loadEach returns the error, or nil, of each flow that words name, or of all.
func loadEach(library spec.Library, words []string) (results []error, _ error) {
	for _, word := range words {
		load := library.Load
		if spec.IsPath(word) {
			load = library.LoadFile
		}
		_, err := load(word)
		results = append(results, err)
	}
	if len(words) > 0 {
		return results, nil
	}
	entries, err := library.List()
	for _, entry := range entries {
		results = append(results, entry.Err)
	}
	return results, err
}

// fromHere shortens a path that is within the current folder.
func fromHere(path string) string {
	here, _ := os.Getwd()
	return fspath.Short(here, path)
}

func (a *app) flowSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of flow files, for editors",
		Example: "  reins flow schema > .reins/flow.schema.json",
		Args:    arguments,
		RunE: func(*cobra.Command, []string) error {
			a.parsed = true
			return a.Out.Data(string(spec.JSONSchema()))
		},
	}
}
