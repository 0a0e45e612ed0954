package reinstest

import (
	"fmt"
	"strings"
)

// Codex gives most models one tool that runs JavaScript, and offers the others
// as functions for that script to call.
const scriptTool = "exec"

// addNestedTools declares the tools that the script tool's description lists.
func addNestedTools(r *request, description string) {
	for line := range strings.Lines(description) {
		if declaration, ok := strings.CutPrefix(line, "declare const tools: { "); ok {
			name, params, _ := strings.Cut(declaration, "(")
			r.addTool(tool{name: name, nested: true, freeform: strings.HasPrefix(params, "input: string")})
		}
	}
}

// viaScript turns a call of a nested tool into the script that makes it.
func viaScript(c call) call {
	arg := string(c.args())
	if c.freeform {
		arg = marshal(c.input)
	}
	// By default the script yields to the model after 30 s, which would take the
	// next step while a person is still deciding on an approval.
	const pragma = `// @exec: {"yield_time_ms": 3600000}`
	return call{
		tool:  tool{name: scriptTool, freeform: true},
		id:    c.id,
		input: fmt.Sprintf("%s\ntext(await tools.%s(%s))", pragma, c.name, arg),
	}
}
