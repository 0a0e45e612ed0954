package drivertest

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/reinstest"
)

func checkImageInput(t *trial) {
	var picture bytes.Buffer
	t.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))))
	request := t.attach(reins.Attachment{Name: t.word() + ".png", Data: picture.Bytes()})
	images := 0 // a harness may encode them anew
	for _, m := range request.Messages {
		images += len(m.Images)
	}
	t.require(images == 1 || !t.native(), "the model got %d images, want one", images)
}

func checkFileInput(t *trial) {
	content := t.word()
	n := t.attach(reins.Attachment{Name: t.word() + ".txt", Data: []byte(content + "\n")}).Count(content)
	t.require(n == 1 || !t.native(), "the model got the file's text %d times, want once", n)
}

// attach sends a file. With a stand-in, the model must be told where to find it.
func (t *trial) attach(a reins.Attachment) reinstest.Request {
	request := t.lastRequest(t.complete(t.begin(t.mainChat(), reins.Prompt{Attachments: []reins.Attachment{a}})))
	if !t.native() {
		path := regexp.MustCompile(regexp.QuoteMeta(t.root) + `\S*` + regexp.QuoteMeta(a.Name)).FindString(userText(request))
		t.require(path != "", "the model was not told where %s is", a.Name)
		data, err := os.ReadFile(path)
		t.must(err)
		t.require(bytes.Equal(data, a.Data), "%s differs from what was attached", path)
	}
	return request
}

// checkStructuredOutput has the model get it wrong at first, unless the harness
// is the one to see to that.
func checkStructuredOutput(t *trial) {
	key := t.word()
	schema := `{"type":"object","properties":{"` + key + `":{"type":"integer"}},"required":["` + key + `"],"additionalProperties":false}`
	steps := []reinstest.Step{reinstest.Answer(map[string]int{key: 7})}
	if !t.native() {
		steps = slices.Insert(steps, 0, reinstest.Answer(map[string]string{key: "seven"}))
	}
	x := t.complete(t.submit(t.newChat(reins.Settings{}), reins.Prompt{Schema: json.RawMessage(schema)}, steps...))

	var got map[string]int
	t.require(json.Unmarshal(x.result.Output, &got) == nil && got[key] == 7, "the output is %s, want 7 as %s", x.result.Output, key)
	t.lastRequest(x)
	first := x.requests[0]
	t.require(bytes.Contains(first.Body, []byte(key)), "the model was not sent the schema")
	t.require(!t.native() || !strings.Contains(userText(first), key), "claimed as native, but the schema came in the prompt")
}

func userText(r reinstest.Request) string {
	var text strings.Builder
	for _, m := range r.Messages {
		if m.Role == "user" {
			text.WriteString(m.Text + "\n")
		}
	}
	return text.String()
}
