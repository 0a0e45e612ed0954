package cli

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/textfile"
)

// inputFlags give a flow its inputs.
type inputFlags struct {
	// words are NAME=VALUE, and files NAME=FILE. Both win over the object in a file.
	words, files []string
	object       string
}

func (f *inputFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.words, "input", "i", nil, "set an input, as `NAME=VALUE` (repeatable)")
	flags.StringArrayVar(&f.files, "input-file", nil, "set an input to a file's text, as `NAME=FILE`; - is stdin (repeatable)")
	flags.StringVar(&f.object, "inputs", "", "read inputs from a JSON or YAML `file`; - is stdin")
	completeFlag(cmd, "inputs", completeFiles)
}

// readInputs returns the JSON object that the flags make, for [spec.Flow.Bind].
func (a *app) readInputs(ctx context.Context, f inputFlags, flow *spec.Flow) (json.RawMessage, error) {
	read := a.fileReader(ctx)
	inputs := map[string]json.RawMessage{}
	if f.object != "" {
		text, err := read(f.object)
		var object json.RawMessage
		if err == nil {
			object, err = flow.DecodeInputs(f.object, text)
		}
		if err == nil && object != nil {
			err = json.Unmarshal(object, &inputs)
		}
		if err != nil {
			return nil, usagef("--inputs: %v", err)
		}
	}
	words := slices.Clone(f.words)
	for _, word := range f.files {
		name, path, ok := strings.Cut(word, "=")
		if !ok {
			return nil, usagef("--input-file %q is not NAME=FILE", word)
		}
		text, err := read(path)
		if err != nil {
			return nil, usagef("--input-file %s: %v", name, err)
		}
		words = append(words, name+"="+text)
	}
	typed, err := flow.ParseInputs(words)
	if err != nil {
		return nil, usagef("%v", err)
	}
	if err := json.Unmarshal(typed, &inputs); err != nil { // which keeps those of the file
		return nil, err
	}
	return json.Marshal(inputs)
}

// fileReader returns a reader of text files, to which - is stdin.
func (a *app) fileReader(ctx context.Context) func(path string) (string, error) {
	drained := false
	return func(path string) (string, error) {
		switch {
		case path != "-":
			return textfile.Read(path)
		case drained:
			return "", usagef("stdin can be read only once; name a file")
		}
		drained = true
		text, err := a.readStdin(ctx, forever)
		if len(text) > reins.MaxPromptBytes {
			return "", usagef("stdin is over the limit of %d MiB; save it in the workspace, and name that file", reins.MaxPromptBytes>>20)
		}
		return text, err
	}
}
