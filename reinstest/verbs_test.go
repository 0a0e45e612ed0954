package reinstest

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestVerbsForTheHubAndEdits(t *testing.T) {
	for prompt, want := range map[string]string{
		"count 3":               "1 2 3",
		"slowly a b":            "a b",
		"edit f.txt a b => c":   `Edit {"file_path":"f.txt","new_string":"c","old_string":"a b"}`,
		"ask Name?":             `ask_user {"questions":[{"options":[],"question":"Name?"}]}`,
		"ask Hue? | red | blue": `ask_user {"questions":[{"options":["red","blue"],"question":"Hue?"}]}`,
		"propose Do it":         `plan_propose {"plan":"Do it"}`,
		"steps +a | > b | c": `plan_update {"steps":[{"status":"completed","text":"a"},` +
			`{"status":"in_progress","text":"b"},{"status":"pending","text":"c"}]}`,
	} {
		if got := improvised(prompted(prompt)); got != want {
			t.Errorf("prompt %q: got %q, want %q", prompt, got, want)
		}
	}
	for _, prompt := range []string{"count sheep", "count 0", "count 3 fast", "count 9999999", "edit the file", "hello\nthen say hi"} {
		if got := improvised(prompted(prompt)); got != explanation {
			t.Errorf("prompt %q: got %q, want the explanation", prompt, got)
		}
	}
}

func TestStepsOfOnePrompt(t *testing.T) {
	for prompt, responses := range map[string][]string{
		"say a\nthen run b\nthen run c\nthen say d\nthen count 2": {"a\n" + `Bash {"command":"b"}`, `Bash {"command":"c"}`, "d\n\n1 2"},
		"run a\nthen run b":           {`Bash {"command":"a"}`, `Bash {"command":"b"}`, "The tool answered: ok"},
		"run if a\nthen b; fi":        {`Bash {"command":"if a\nthen b; fi"}`, "The tool answered: ok"},
		"say first this\nthen that\n": {"first this\nthen that"},
	} {
		r := prompted(prompt)
		for i, want := range responses {
			if got := improvised(r); got != want {
				t.Errorf("prompt %q, response %d: got %q, want %q", prompt, i+1, got, want)
			}
			r.addCall(ToolCall{Name: "Bash"})
			r.addResult(ToolResult{Text: "ok"})
		}
	}
}

func TestCountStopsHalfwayUntilTheFileExists(t *testing.T) {
	model := NewServer()
	defer model.Close()
	file := filepath.Join(t.TempDir(), "go on")
	body := marshal(object{
		"stream": true, "tools": []object{{"name": "Bash", "input_schema": object{}}},
		"messages": []object{{"role": "user", "content": "count 4 0 " + file}},
	})
	response, err := http.Post(model.URL+"/v1/messages", "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()

	var half []byte
	for buffer := make([]byte, 4096); !strings.Contains(string(half), `"2 "`); {
		n, err := response.Body.Read(buffer)
		if err != nil {
			t.Fatalf("%v after %s", err, half)
		}
		half = append(half, buffer[:n]...)
	}
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if rest, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(rest), `"3 "`) {
		t.Errorf("got %s, then %s (%v); want 3 only after the file", half, rest, err)
	}
}
