package cli

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/flow"
)

// A flowFile is a flow as it is listed.
type flowFile struct {
	Name        string   `json:"name"`
	Path        string   `json:"path"`
	Hides       string   `json:"hides,omitzero"`
	Description string   `json:"description,omitzero"`
	Inputs      []string `json:"inputs,omitzero"`
	Error       string   `json:"error,omitzero"`
}

func flowFiles(ctx context.Context, engine *flow.Engine, dir string) (files []flowFile, _ error) {
	library, err := engine.Library(ctx, dir)
	if err != nil {
		return nil, err
	}
	entries, err := library.List()
	for _, e := range entries {
		file := flowFile{Name: e.Name, Path: e.Path, Hides: e.Hides}
		if e.Flow == nil {
			file.Error = e.Err.Error()
		} else {
			file.Description = e.Flow.Description
			for _, input := range e.Flow.Inputs {
				file.Inputs = append(file.Inputs, input.Name)
			}
		}
		files = append(files, file)
	}
	return files, err
}

// flowListing makes cmd list flows and their runs.
func (a *app) flowListing(cmd *cobra.Command) *cobra.Command {
	var dir, format string
	var limit uint
	var all bool
	cmd.Args = arguments
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, _ []string) error {
		engine := flow.New(rt)
		files, err := flowFiles(ctx, engine, dir)
		if err != nil {
			return err
		}
		query := reins.SessionQuery{Dir: filepath.Clean(dir), Limit: int(min(limit, math.MaxInt32))}
		if all {
			query.Dir = ""
		}
		runs, err := engine.List(ctx, query)
		switch {
		case err != nil:
			return err
		case format == formatJSON:
			return a.printJSON(struct {
				Flows []flowFile     `json:"flows"`
				Runs  []flow.Summary `json:"runs"`
			}{files, runs})
		}
		a.listFlowFiles(files)
		a.listFlowRuns(runs)
		return nil
	})
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "those of this `folder`, instead of the current one")
	cmd.Flags().BoolVar(&all, "all", false, "the runs of every folder")
	cmd.Flags().UintVarP(&limit, "limit", "n", 20, "at most this `number` of runs; 0 for all")
	formatFlag(cmd, &format, formatText, formatJSON)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

func (a *app) listFlowFiles(files []flowFile) {
	if len(files) == 0 {
		a.hint("There are no flows here. Write three examples: reins init")
		return
	}
	var rows [][]console.Span
	for _, file := range files {
		about := console.Plain(file.Description)
		if file.Error != "" {
			about = console.Red("cannot run; see `reins flow check " + console.Quote(file.Name) + "`")
		}
		rows = append(rows, []console.Span{console.Bold(file.Name), console.Plain(strings.Join(file.Inputs, ", ")), about})
	}
	a.Out.Table([]string{"FLOW", "INPUTS", "DESCRIPTION"}, rows)
	for _, file := range files {
		if file.Hides != "" {
			a.warn(console.OneLine("This project's flow " + file.Name + " hides yours, " + file.Hides + "."))
		}
	}
}

func (a *app) listFlowRuns(runs []flow.Summary) {
	if len(runs) == 0 {
		return
	}
	heads := []string{"ID", "FLOW", "STATE", "ACTIVE", "COST", "FOLDER", "NODE"}
	if !slices.ContainsFunc(runs, func(run flow.Summary) bool { return run.Node+run.Reason != "" }) {
		heads = heads[:len(heads)-1]
	}
	var rows [][]console.Span
	for _, run := range runs {
		rows = append(rows, []console.Span{
			console.Bold(run.ID), console.Plain(run.Name), flowStatus(run.Status), console.Plain(ago(time.Since(run.Updated))),
			flowCost(run, run.Usage), console.Plain(filepath.Base(run.Dir)), console.Plain(console.OneLine(run.Node + run.Reason)),
		}[:len(heads)])
	}
	a.Out.Gap()
	a.Out.Table(heads, rows)
}
