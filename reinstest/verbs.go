package reinstest

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const explanation = "This is a scripted model. Start a prompt with one of these:\n\n" +
	"- `say TEXT`, `slowly TEXT`, `think TEXT`, `count 100`\n" +
	"- `run COMMAND`, `read PATH`, `write PATH TEXT`, `edit PATH OLD => NEW`\n" +
	"- `ask Which? | this | that`, `steps +done | >doing | to do`, `propose PLAN`\n" +
	"- `delegate PROMPT`, `fail 429`, `limit`, `hang`\n\n" +
	"A line that starts with `then` adds a step."

const (
	wordPause = 50 * time.Millisecond
	maxCount  = 1_000_000
)

// follow returns the responses that the prompt asks for. Each but the last calls
// one tool or fails alone, since any other response ends the turn.
func follow(r *request) (responses []Step) {
	for i, order := range orders(r) {
		step, ok := obey(r, order)
		switch last := len(responses) - 1; {
		case !ok:
			return nil
		case i > 0 && len(responses[last].intents) == 0 && !responses[last].alone:
			responses[last] = responses[last].then(step)
		default:
			responses = append(responses, step)
		}
	}
	return responses
}

// orders cuts the prompt at each line that is "then" and an order.
func orders(r *request) []string {
	const separator = "\nthen "
	parts := strings.Split(r.Prompt, separator)
	all := parts[:1]
	for _, part := range parts[1:] {
		if _, ok := obey(r, strings.TrimSpace(part)); ok {
			all = append(all, part)
		} else {
			all[len(all)-1] += separator + part
		}
	}
	return all
}

// then returns one response of s, which calls no tool, and next.
func (s Step) then(next Step) Step {
	switch {
	case s.failure != nil || s.hangs:
		return s
	case next.failure != nil || next.hangs:
		return next
	case s.text != "" && next.text != "":
		s.text += "\n\n"
	}
	both := Together(s, next)
	both.delivery = cmp.Or(next.delivery, s.delivery)
	return both
}

// obey returns the step for one order, whose first word is its verb.
func obey(r *request, order string) (Step, bool) {
	verb, rest := cutWord(strings.TrimSpace(order))
	first, others := cutWord(rest)
	verb = strings.ToLower(verb)
	if verb == "limit" {
		resets, err := time.ParseDuration(cmp.Or(rest, "1h"))
		return UsageLimit(resets), err == nil && resets > 0
	}
	if rest == "" {
		return Hang(), verb == "hang"
	}
	switch verb {
	case "say":
		return Say(rest), true
	case "slowly":
		return Say(rest).Paced(wordPause), true
	case "count":
		return counting(first, others)
	case "think":
		return Think(rest, "I have thought about it."), true
	case "answer":
		return Answer(rest), true
	case "run":
		return Run(rest), true
	case "write":
		return Write(first, others+"\n"), true
	case "edit":
		before, after, ok := strings.Cut(others, " => ")
		return Edit(first, before, after), ok
	case "read":
		return Read(rest), true
	case "fetch":
		return Fetch(rest), true
	case "ask":
		parts := cutList(rest)
		return Call("ask_user", object{"questions": []object{{"question": parts[0], "options": parts[1:]}}}), true
	case "steps":
		return planning(cutList(rest)), true
	case "propose":
		return Call("plan_propose", object{"plan": rest}), true
	case "delegate":
		return delegation(r, rest), true
	case "call":
		return Call(first, cmp.Or(others, "{}")), true
	case "quota":
		percent, err := strconv.ParseUint(strings.TrimSuffix(rest, "%"), 10, 8)
		step := Say(fmt.Sprintf("%d%% of the limit is used.", percent))
		return step.WithQuota(float64(percent)/100, time.Now().Add(time.Hour)), err == nil && percent <= 100
	case "fail":
		return failing(first, others)
	}
	return Step{}, false
}

// failing obeys "fail STATUS [alone]".
func failing(code, option string) (Step, bool) {
	status, err := strconv.Atoi(code)
	switch {
	case err != nil || !isErrorStatus(status):
		return Step{}, false
	case strings.EqualFold(option, "alone"):
		return Fail(status).Alone(), true
	}
	return Fail(status), option == ""
}

// counting obeys "count N [MS [FILE]]".
func counting(to, options string) (Step, bool) {
	ms, file := cutWord(options)
	n, badCount := strconv.Atoi(to)
	pause, badPause := time.ParseDuration(ms + "ms")
	if ms == "" {
		pause, badPause = wordPause, nil
	}
	if badCount != nil || badPause != nil || n < 1 || n > maxCount {
		return Step{}, false
	}
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	step := Say(strings.Join(numbers, " ")).Paced(pause)
	step.delivery.gate = gate{word: strconv.Itoa(n / 2), file: file}
	return step, true
}

func planning(texts []string) Step {
	steps := make([]object, len(texts))
	for i, text := range texts {
		status := "pending"
		if rest, ok := strings.CutPrefix(text, "+"); ok {
			text, status = rest, "completed"
		} else if rest, ok := strings.CutPrefix(text, ">"); ok {
			text, status = rest, "in_progress"
		}
		steps[i] = object{"text": strings.TrimSpace(text), "status": status}
	}
	return Call("plan_update", object{"steps": steps})
}

func cutWord(s string) (word, rest string) {
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

func cutList(s string) []string {
	items := strings.Split(s, "|")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}
