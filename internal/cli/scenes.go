package cli

import (
	"os"
	"path/filepath"
	"testing/fstest"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/reinstest"
)

// The files that the demo works on.
const (
	demoGreeting  = "greeting.txt"
	demoChangelog = "CHANGELOG.md"
)

// wordPause makes the scripted model's words stream visibly.
const wordPause = 20 * time.Millisecond

// A scene is one run of the demo.
type scene struct {
	title, harness, prompt string
	steps                  []reinstest.Step
	// allowed is what the model says after its last step has been approved.
	allowed string
}

func demoScenes(dir string, first, second driver.Description) []scene {
	greeting := filepath.Join(dir, demoGreeting)
	return []scene{{
		title: first.Title + " makes an edit, and Reins asks you first", harness: first.Name,
		prompt:  "Fix the typo in the greeting.",
		steps:   []reinstest.Step{reinstest.Read(greeting), reinstest.Edit(greeting, "Helo, world!", "Hello, world!")},
		allowed: `Fixed: "Helo" is now "Hello".`,
	}, {
		title: second.Title + " takes over, with the same history and permissions", harness: second.Name,
		prompt:  "Put that fix in a changelog.",
		steps:   []reinstest.Step{reinstest.Write(filepath.Join(dir, demoChangelog), "- Fix a typo in the greeting.\n")},
		allowed: "I have started " + demoChangelog + " with that fix.",
	}, {
		title: "Back to " + first.Title + ", which is told only what it missed", harness: first.Name,
		prompt: "What happened while you were away?",
		steps:  []reinstest.Step{reinstest.Say("You asked " + second.Title + " for a changelog. I was handed that one turn.").Paced(wordPause)},
	}}
}

// makeRepository lays out a git repository itself, as git may not be installed.
func makeRepository(dir string) error {
	return os.CopyFS(dir, fstest.MapFS{
		demoGreeting:   {Data: []byte("Helo, world!\n")},
		".git/HEAD":    {Data: []byte("ref: refs/heads/main\n")},
		".git/objects": {Mode: os.ModeDir},
		".git/refs":    {Mode: os.ModeDir},
	})
}
