package reinstest

import (
	"slices"
	"strings"
	"time"
)

// improvise answers a request for which no step is queued.
func improvise(r *request) Step {
	steps := follow(r)
	switch {
	case r.resultsSincePrompt < len(steps):
		step := steps[r.resultsSincePrompt]
		if step.alone {
			step.sequel = &sequel{r.Prompt, steps[r.resultsSincePrompt+1:]}
		}
		return step
	case r.Schema != nil && !r.answered():
		return Answer(marshal(parseSchema(r.Schema).sample()))
	case r.resultsSincePrompt > 0:
		return Say(closing(r.Results()))
	}
	return Say(explanation)
}

// answered reports whether the model's last move was to call the tool for
// structured answers.
func (r *request) answered() bool {
	answered := false
	for _, m := range r.Messages {
		for _, c := range m.Calls {
			answered = tool{name: c.Name}.takesAnswer()
		}
	}
	return answered && r.resultsSincePrompt > 0
}

// notePrompt takes a part of the user's text as the prompt, unless a harness
// made that part up to go with an attachment.
func (r *request) notePrompt(text string) {
	prompt := unwrap(unstamp(text))
	switch {
	case strings.HasPrefix(prompt, "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"): // it follows the user's message
	case prompt == "--- Content from referenced files ---":
		r.inAttachments = true
	case prompt == "--- End of content ---":
		r.inAttachments = false
	case prompt == "", r.inAttachments, prompt == "</image>", hasAnyPrefix(prompt, "<image", "[Image: "):
	default:
		r.Prompt, r.resultsSincePrompt = prompt, 0
	}
}

// unstamp removes the time that OpenClaw puts before each message, and with it
// what it adds to a session's first and to a subagent's task.
func unstamp(text string) string {
	const layout = "[Mon 2006-01-02 15:04"
	stamp, rest, ok := strings.Cut(text, "] ")
	if _, err := time.Parse(layout, stamp[:min(len(stamp), len(layout))]); !ok || err != nil {
		return text
	}
	rest, _, _ = strings.Cut(rest, "\n\nRuntime: agent=")
	if _, task, ok := strings.Cut(rest, "\n[Subagent Task]\n"); ok {
		rest, _, _ = strings.Cut(task, "\n\nBegin. Execute")
	}
	return rest
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// queryTag is put around the user's own text by Grok Build.
const queryTag = "user_query"

// unwrap removes what harnesses and Reins put around a user's text: blocks that
// open at the start of a line with a tag such as <system-reminder>,
// <environment_context> or <reins-handover>.
func unwrap(text string) string {
	text = strings.NewReplacer("<"+queryTag+">\n", "", "\n</"+queryTag+">", "").Replace(text)
	var kept strings.Builder
	for text != "" {
		if name := wrapperTag(text); name != "" {
			if _, after, ok := strings.Cut(text, "</"+name+">"); ok {
				text = after
				continue
			}
		}
		line, after, _ := strings.Cut(text, "\n")
		kept.WriteString(line + "\n")
		text = after
	}
	return strings.TrimSpace(kept.String())
}

// wrapperTag returns the name of the tag that opens text, if it has a hyphen or
// an underscore. Other tags are taken for the user's own HTML.
func wrapperTag(text string) string {
	rest, ok := strings.CutPrefix(text, "<")
	end := strings.IndexAny(rest, "> \n")
	if !ok || end < 0 || !strings.ContainsAny(rest[:end], "-_") {
		return ""
	}
	return rest[:end]
}
