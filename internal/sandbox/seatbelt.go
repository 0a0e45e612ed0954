//go:build unix

package sandbox

import (
	"fmt"
	"strings"
)

const seatbeltPath = "/usr/bin/sandbox-exec"

// seatbelt is macOS's wrapper. The last rule that matches decides. Paths go in
// as parameters, so that none is read as part of the profile.
func seatbelt(l layout) ([]string, error) {
	command := []string{seatbeltPath}
	var profile strings.Builder
	profile.WriteString(`(version 1)(allow default)(deny file-write*)` +
		`(allow file-write-data (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|ttys[0-9]+|fd/[0-9]+)$"))`)
	rule := func(action, filter, path string) {
		name := fmt.Sprint("P", len(command)/2)
		command = append(command, "-D", name+"="+path)
		fmt.Fprintf(&profile, `(%s (%s (param %q)))`, action, filter, name)
	}
	for _, path := range l.writable {
		rule("allow file-write*", "subpath", path)
	}
	for _, h := range l.holes {
		for _, folder := range h.way() {
			rule("deny file-write-unlink", "literal", folder)
		}
		rule("deny file-write*", "subpath", h.path)
	}
	rule("allow file-write*", "subpath", l.temp)
	return append(command, "-p", profile.String(), "--"), nil
}
