package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		".reins/flows\n.SH x. y": "\\&.reins/flows\n\\&.SH x. y",
		`'a' --b \fB "c"`:        `\(aqa\(aq \-\-b \efB \(dqc\(dq`,
		"~/é":                    `\(ti/\[u00E9]`,
	} {
		if got := escape(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestTheManPageHasTheCommands(t *testing.T) {
	dir := t.TempDir()
	if err := writeAll(dir); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(dir, "reins.1"))
	if err != nil {
		t.Fatal(err)
	}
	page := string(data)
	for _, want := range []string{"\n.SS reins doctor\n", "\n.SS reins sessions rename SESSION NAME\n", `\fB\-H\fR, \fB\-\-harness\fR \fI`} {
		if !strings.Contains(page, want) {
			t.Errorf("it lacks %q", want)
		}
	}
	if strings.Contains(page, ".SS reins keeper") {
		t.Error("it has a hidden command")
	}
	known := regexp.MustCompile(`^\.(TH|SH|SS|PP|TP|IP|EX|EE|B|I|RI|nh|ad)\s`)
	for line := range strings.Lines(page) {
		if strings.IndexAny(line, ".'") == 0 && !known.MatchString(line) {
			t.Errorf("roff would take this for a request: %s", line)
		}
	}
}
