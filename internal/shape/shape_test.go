package shape

import "testing"

func TestExtract(t *testing.T) {
	schema, err := Compile([]byte(`{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`))
	if err != nil {
		t.Fatal(err)
	}
	for answer, want := range map[string]string{
		" {\"n\": 1}\n":                         `{"n": 1}`,
		`Here it is: {"n":1}. Anything else?`:   `{"n":1}`,
		"See [1]:\n```json\n{\"n\":1}\n```\n{}": `{"n":1}`,
		"```\n{}\n```\n```\r\n{\"n\":2}\r\n```": `{"n":2}`,
		`{"n":"1"}`:                             "",
		`{"inner":{"n":1}}`:                     "",
		`{"n":1`:                                "",
		"":                                      "",
	} {
		if got, err := schema.Extract(answer); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("Extract(%q) = %s, %v; want %s", answer, got, err, want)
		}
	}
}
