package cli

import (
	"fmt"

	"github.com/reins/reins/internal/cli/console"
)

// hint tells the person something that a script has no use for.
func (a *app) hint(text string) { a.Err.Line(console.Dim(text)) }

// warn tells the person that something is not as they may expect.
func (a *app) warn(text string) { a.Err.Line(console.Yellow("! "), console.Plain(text)) }

// tell says what a command has done.
func (a *app) tell(format string, args ...any) {
	a.Err.Line(console.Plain(fmt.Sprintf(format, args...)))
}
