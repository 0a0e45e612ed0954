package spec

import (
	"fmt"
	"strings"
)

// A Problem is a fault in a flow file.
type Problem struct {
	Path string `json:"path"`
	// Line counts from 1.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (p Problem) Error() string { return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Message) }

// Problems are all the faults of a flow and of those it calls, by file and line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}
