package reinstest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reins/reins/internal/phrase"
)

// closing tells the user what came of the tool calls.
func closing(results []ToolResult) string {
	const limit = 400 // runes of each result
	var text string
	for _, result := range results {
		said, failed := gist(result.Text)
		said = phrase.ClipRunes(said, limit)
		switch {
		case failed || result.IsError:
			text = joinLines(text, "The tool failed or was denied: "+said)
		case said != "":
			text = joinLines(text, "The tool answered: "+said)
		}
	}
	return cmp.Or(text, "The tool has finished.")
}

// gist returns a result without the bookkeeping that harnesses add to it.
func gist(result string) (said string, failed bool) {
	if header, output, ok := strings.Cut(result, "\nOutput:\n"); ok && strings.Contains(header, "Wall time") {
		return codexGist(header, strings.TrimSpace(output))
	}
	if inner, ok := strings.CutPrefix(result, "<untrusted_context>\n"); ok {
		inner = strings.TrimSuffix(inner, "</untrusted_context>")
		inner, _, _ = strings.Cut(inner, "\nProcess Group PGID: ")
		result = strings.TrimPrefix(strings.TrimPrefix(inner, "Output: "), "(empty)")
		return strings.TrimSpace(result), strings.Contains(result, "\nExit Code: ")
	}
	result, _, _ = strings.Cut(result, "<system-reminder>")
	return strings.TrimSpace(result), hasAnyPrefix(result, "unsupported call: ", "exec_command failed", "patch rejected")
}

func codexGist(header, output string) (said string, failed bool) {
	var run struct {
		Output   string
		ExitCode int `json:"exit_code"`
	}
	if strings.HasPrefix(header, "Script ") && (output == "{}" || strings.HasPrefix(output, `{"chunk_id"`)) {
		_ = json.Unmarshal([]byte(output), &run) // if cut short, there is nothing to quote
		output = strings.TrimSpace(run.Output)
	} else if _, code, ok := strings.Cut(header, "exited with code "); ok {
		_, _ = fmt.Sscan(code, &run.ExitCode) // 0 unless it is a number
	}
	if run.ExitCode != 0 {
		return joinLines(fmt.Sprint("Exit code ", run.ExitCode), output), true
	}
	return output, strings.HasPrefix(header, "Script failed")
}
