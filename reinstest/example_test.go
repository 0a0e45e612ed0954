package reinstest_test

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"strings"

	"github.com/reins/reins/reinstest"
)

func Example() {
	model := reinstest.NewServer()
	defer model.Close()
	model.Script(reinstest.Run("go test ./..."), reinstest.Say("The tests pass."))

	// A harness whose endpoint is model.URL sends requests such as this one.
	resp, err := http.Post(model.URL+"/v1/messages", "application/json", strings.NewReader(`{
		"model": "any",
		"tools": [{"name": "Bash", "input_schema": {}}],
		"messages": [{"role": "user", "content": "Do the tests pass?"}]
	}`))
	if err != nil {
		log.Panic(err)
	}
	defer resp.Body.Close()
	var answer struct {
		Content []struct {
			Name  string
			Input json.RawMessage
		}
	}
	if err := json.NewDecoder(resp.Body).Decode(&answer); err != nil {
		log.Panic(err)
	}

	fmt.Println(model.Requests()[0].Prompt)
	fmt.Printf("%s %s\n", answer.Content[0].Name, answer.Content[0].Input)
	// Output:
	// Do the tests pass?
	// Bash {"command":"go test ./..."}
}
