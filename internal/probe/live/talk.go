package live

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

const countAloud = "Count from one to eighty in English words, with commas between them. Use no tools."

func playAuthStatus(t *trial) {
	t.expect(driver.AuthStatus, t.Status.Auth != "", "it is ready, and says what pays", "the status does not say what would pay for a turn")
}

func playModelList(t *trial) {
	t.withRuntime(func(rt *reins.Runtime) {
		models, err := rt.Models(t.ctx, t.Name)
		if err != nil {
			t.missed(driver.ModelList, "%v", err)
		}
		t.expect(driver.ModelList, len(models) > 0, "it lists models", "the list is empty")
	})
}

// playTalk has the model write for long enough to be seen at it.
func playTalk(t *trial) {
	const long = 200
	x := t.ask(countAloud)
	switch pieces := len(all[event.MessageDelta](x)); {
	case pieces > len(all[event.MessageCompleted](x)):
		t.held(driver.TextStream, "the answer came in %d pieces before its end", pieces)
	case len(x.result.Text) < long:
		t.untested(driver.TextStream, "the answer was too short to tell")
	default:
		t.missed(driver.TextStream, "an answer of %d bytes came in one piece", len(x.result.Text))
	}
	if len(all[event.ThoughtDelta](x)) > 0 {
		t.held(driver.ReasoningStream, "reasoning was shown")
	}
	t.untested(driver.ReasoningStream, "no reasoning was shown, and the model may have done none")

	usage := x.result.Usage
	t.expect(driver.Usage, usage.Input != nil && usage.Output != nil && *usage.Output > 0, "tokens were counted", "the run has no count of tokens")
	if usage.CostUSD != nil && *usage.CostUSD > 0 {
		t.held(driver.Cost, "the run has a cost")
	}
	t.untested(driver.Cost, "the run has no cost, and the model may have no price")
	measured := slices.ContainsFunc(all[event.ContextUpdated](x), func(c event.ContextUpdated) bool { return 0 < c.Used && c.Used < c.Window })
	t.expect(driver.ContextWindow, measured, "the window and its use were reported", "the run does not report the window and its use")
}

func playInstructions(t *trial) {
	name := word()
	x := t.send(&exchange{Prompt: reins.Prompt{
		Text:     "What is this project called? Answer in one word, and use no tools.",
		Settings: reins.Settings{Instructions: "This project is called " + name + "."},
	}})
	t.expect(driver.Instructions, x.said(name), "the model knew what only its instructions said", "the model did not know what its instructions said")
}

// playMemory asks for a word of the first turn in a fork, and then in the session itself.
func playMemory(t *trial) {
	label := word()
	first := t.ask("My parcel has the label " + label + ". Just say OK. Use no tools, and save nothing.")
	for _, f := range []driver.Feature{driver.Fork, driver.Resume} {
		if !t.judges(f) {
			continue
		}
		x := t.send(&exchange{
			Prompt:  reins.Prompt{Text: "What label does my parcel have? Use no tools."},
			session: first.session, fork: f == driver.Fork,
		})
		if x.noticed("session_lost") && t.claims[f].Reach == driver.Native {
			t.missed(f, "claimed as native, but the harness had lost its session")
		}
		t.expect(f, x.said(label), "in a new process, the model knew the first turn", "in a new process, the model did not know the first turn")
	}
}

func playFile(t *trial) {
	content := word()
	x := t.send(&exchange{Prompt: reins.Prompt{
		Text:        "Which word is in the attached file?",
		Attachments: []reins.Attachment{{Name: "note.txt", Data: []byte(content + "\n")}},
	}})
	if t.claims[driver.FileInput].Reach != driver.Native && !x.said(content) {
		t.untested(driver.FileInput, "the model was told where the file is, and did not read it")
	}
	t.expect(driver.FileInput, x.said(content), "the model knew the file's text", "the model did not know the file's text")
}

// playImage shows two colours, which a blind guess gets once in fifteen.
func playImage(t *trial) {
	type colour struct {
		name string
		rgba color.RGBA
	}
	colours := []colour{
		{"red", color.RGBA{255, 0, 0, 255}}, {"green", color.RGBA{0, 170, 0, 255}}, {"blue", color.RGBA{0, 0, 255, 255}},
		{"yellow", color.RGBA{255, 255, 0, 255}}, {"black", color.RGBA{0, 0, 0, 255}}, {"white", color.RGBA{255, 255, 255, 255}},
	}
	rand.Shuffle(len(colours), func(i, j int) { colours[i], colours[j] = colours[j], colours[i] })
	const side = 128
	picture := image.NewRGBA(image.Rect(0, 0, 2*side, side))
	for i, c := range colours[:2] {
		draw.Draw(picture, image.Rect(i*side, 0, (i+1)*side, side), image.NewUniform(c.rgba), image.Point{}, draw.Src)
	}
	var data bytes.Buffer
	t.must(png.Encode(&data, picture))
	x := t.send(&exchange{Prompt: reins.Prompt{
		Text:        "Which two colours does the attached picture have? Answer in two words.",
		Attachments: []reins.Attachment{{Name: "picture.png", Data: data.Bytes()}},
	}})
	if x.said(colours[0].name) && x.said(colours[1].name) {
		t.held(driver.ImageInput, "the model named the picture's two colours")
	}
	t.untested(driver.ImageInput, "the model did not name the picture's colours, and may take no images")
}

func playSchema(t *trial) {
	key := word()
	schema := `{"type":"object","properties":{"` + key + `":{"type":"integer"}},"required":["` + key + `"],"additionalProperties":false}`
	x := t.send(&exchange{Prompt: reins.Prompt{Text: "What is three plus four?", Schema: json.RawMessage(schema)}})
	var answer map[string]float64
	err := json.Unmarshal(x.result.Output, &answer)
	_, fits := answer[key]
	t.expect(driver.StructuredOutput, err == nil && fits, "the answer fitted the schema", "the run has no output that fits the schema")
}

func playInterrupt(t *trial) {
	x := t.send(&exchange{Prompt: reins.Prompt{Text: countAloud}, stopAt: func(data event.Data) bool {
		_, speaking := data.(event.MessageDelta)
		return speaking
	}})
	if x.cancelled && x.said("one") && !x.said("eighty") {
		t.held(driver.Interrupt, "the answer broke off, and the run ended as cancelled")
	}
	t.untested(driver.Interrupt, "the answer was over before it could be stopped")
}
