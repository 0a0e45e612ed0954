//go:build linux

package e2e

import (
	"strings"
	"testing"

	"github.com/reins/reins/internal/testbed"
)

// BenchmarkImport has the command import a history of 200 MB in each format,
// import it again, hand it to another harness, and search it for a word that it lacks.
func BenchmarkImport(b *testing.B) {
	const turns = 20_000
	for _, harness := range []string{"claude", "codex", "gemini", "opencode", "pi"} {
		b.Run(harness, func(b *testing.B) {
			var first, again, prompt, search samples
			for b.Loop() {
				u, reins := withLoadagent(b), testbed.Binary(b)
				id := u.PlantSessions(harness, 1, turns)[0]
				mentions(b, first.take(u, reins, "import", id, "--name", session).stderr, "Imported 20000 turns")
				mentions(b, again.take(u, reins, "import", id).stderr, "has all of")
				sameText(b, "the answer", strings.TrimSpace(prompt.take(u, reins, "run", "-s", session, "-H", "load", "echo hi").stdout), "hi")
				mentions(b, search.take(u, reins, "sessions", "search", "nowhere").stderr, "No session matches")
			}
			b.ReportMetric(0, "ns/op") // a round also writes the history
			first.typical().report(b, "import")
			again.typical().report(b, "again")
			prompt.typical().report(b, "prompt")
			search.typical().report(b, "search")
		})
	}
}
