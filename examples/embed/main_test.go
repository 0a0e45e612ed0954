package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/reinstest"
)

func TestTheAgentCallsTheTool(t *testing.T) {
	model := reinstest.NewServer()
	defer model.Close()
	count := func(item string) reinstest.Step {
		return reinstest.Call("stock_count", map[string]any{"item": item})
	}
	model.Script(count("kettles"), count("kettle"), reinstest.Say("We have three."))

	var out strings.Builder
	agent := reins.Harness{Endpoint: reins.Endpoint{URL: model.URL}}
	if err := ask(t.Context(), &out, agent, "Any kettles?"); err != nil {
		t.Fatal(err)
	}
	want := `• stock_count {"item":"kettles"}
• stock_count {"item":"kettle"}
We have three.
`
	if out.String() != want {
		t.Errorf("got:\n%swant:\n%s", &out, want)
	}
	for i, want := range []string{`sells no "kettles"`, "3 in stock"} {
		if got := model.Requests()[i+1].Results()[0].Text; !strings.Contains(got, want) {
			t.Errorf("the model was told %q, want %q", got, want)
		}
	}
}

func TestNothingOfTheCommandIsLinked(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"spf13", "charm", "dbos", "huma/", "reins/internal/flow", "reins/internal/cli", "reins/harness", "reins/web"} {
		if strings.Contains(string(linked), part) {
			t.Errorf("a package of %s is linked", part)
		}
	}
}
