package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/parse"
	"github.com/reins/reins/internal/textfile"
)

var errNoPrompt = usagef(`there is no prompt; give one, as in: reins run "explain this project"`)

// prompt gathers a prompt from flags, arguments and stdin, and checks it.
func (a *app) prompt(ctx context.Context, rt *reins.Runtime, f *runFlags, args []string) (p reins.Prompt, err error) {
	if p, err = f.prompt(); err != nil {
		return p, err
	}
	if p.Text, err = a.promptText(ctx, args, f.otherwise); err != nil {
		return p, err
	}
	if err := rt.Check(p); err != nil {
		return p, usagef("%v", err)
	}
	return p, nil
}

// prompt returns all of a prompt but its text.
func (f *runFlags) prompt() (p reins.Prompt, err error) {
	p = reins.Prompt{Settings: f.settings, Timeout: time.Duration(f.timeout)}
	if path, ok := strings.CutPrefix(p.Settings.Instructions, "@"); ok {
		if p.Settings.Instructions, err = textfile.Read(path); err != nil {
			return p, usagef("--instructions: %v; give the text, or @ and a file that holds it", err)
		}
	}
	if p.Schema, err = readSchema(f.schema); err != nil {
		return p, usagef("--schema: %v; give a file, or the JSON itself", err)
	}
	p.Attachments, err = readAttachments(f.attach)
	return p, err
}

// readAttachments reads no more than it takes to refuse those that are over a limit.
func readAttachments(paths []string) (files []reins.Attachment, err error) {
	files = make([]reins.Attachment, len(paths))
	if len(paths) > reins.MaxAttachments {
		return files, nil
	}
	for i, path := range paths {
		if files[i], err = parse.Attachment(path); err != nil {
			return nil, usagef("--attach: %v; name a file that you can read", err)
		}
		if len(files[i].Data) > reins.MaxAttachmentBytes {
			break
		}
	}
	return files, nil
}

// promptText returns otherwise if there is none, unless that is empty too.
func (a *app) promptText(ctx context.Context, args []string, otherwise string) (string, error) {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-" })
	text := strings.Join(words, " ")
	patience := pipePatience
	switch {
	case len(words) < len(args):
		patience = forever
	case text == "":
		patience = solePipePatience
	}
	piped, err := a.readStdin(ctx, patience)
	switch {
	case err != nil:
		return "", err
	case text == "" && piped == "" && otherwise != "":
		return otherwise, nil
	case text == "" && piped == "":
		return "", errNoPrompt
	case text == "" || piped == "":
		return text + piped, nil
	}
	return text + "\n\n" + piped, nil
}

func readSchema(value string) ([]byte, error) {
	switch {
	case value == "":
		return nil, nil
	case strings.HasPrefix(strings.TrimSpace(value), "{"):
		return []byte(value), nil
	}
	text, err := textfile.Read(value)
	if err == nil && text == "" {
		err = fmt.Errorf("%s is empty", value)
	}
	return []byte(text), err
}
