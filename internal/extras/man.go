package main

import (
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

//go:embed man.tmpl
var manTemplate string

// writeManPage writes one page for all commands. Cobra's own generator would make
// a page of each, and would read their help as Markdown.
func writeManPage(w io.Writer, root *cobra.Command) error {
	page, err := template.New("man").Funcs(template.FuncMap{
		"text": escape, "prose": prose, "below": below, "flags": ownFlags, "heading": heading,
	}).Parse(manTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, root)
}

// below returns the commands under cmd that help would show, each before its own.
func below(cmd *cobra.Command) (all []*cobra.Command) {
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			all = slices.Concat(all, []*cobra.Command{child}, below(child))
		}
	}
	return all
}

func heading(cmd *cobra.Command) string {
	return escape(cmd.Parent().CommandPath() + " " + cmd.Use)
}

// A flag has its parts in roff.
type flag struct{ Synopsis, Usage string }

func ownFlags(cmd *cobra.Command) (flags []flag) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		synopsis := `\fB` + escape("--"+f.Name) + `\fR`
		if f.Shorthand != "" {
			synopsis = `\fB` + escape("-"+f.Shorthand) + `\fR, ` + synopsis
		}
		value, usage := pflag.UnquoteUsage(f)
		if value != "" && f.NoOptDefVal == "" {
			synopsis += ` \fI` + escape(value) + `\fR`
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		flags = append(flags, flag{synopsis, escape(usage)})
	})
	return flags
}

// prose fills each paragraph of a help text, but for one with indented lines.
func prose(text string) string {
	var parts []string
	text = strings.NewReplacer("\t", "  ", "#### ", "").Replace(text) // as in the help that cobra writes
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			parts = append(parts, ".EX\n"+escape(paragraph)+"\n.EE")
		} else {
			parts = append(parts, escape(paragraph))
		}
	}
	return strings.Join(parts, "\n.PP\n")
}

// escape keeps text from being read as roff, or prettified so that it cannot be pasted.
func escape(text string) string {
	special := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '~': `\(ti`, '^': `\(ha`}
	var out strings.Builder
	previous := '\n'
	for _, r := range text {
		switch {
		case special[r] != "":
			out.WriteString(special[r])
		case r > unicode.MaxASCII:
			fmt.Fprintf(&out, `\[u%04X]`, r)
		case r == '.' && previous == '\n':
			out.WriteString(`\&.`)
		default:
			out.WriteRune(r)
		}
		previous = r
	}
	return out.String()
}
