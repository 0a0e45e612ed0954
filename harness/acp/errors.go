package acp

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A refusal is an agent's error reply to a request.
type refusal struct {
	code event.Code
	text string
}

func (r *refusal) Error() string { return r.text }

// explain gives an error reply a portable code, and a text that holds the cause.
func (c *conn) explain(method string, err error) error {
	reply, ok := errors.AsType[*wire.RPCError](err)
	if !ok {
		return err
	}
	r := &refusal{text: describe(reply)}
	if method != "session/prompt" {
		r.text = fmt.Sprintf("refused %s: %s", method, r.text)
	}
	explained := &driver.Error{Code: classify(reply.Code, r.text), Err: r}
	if c.profile.classify != nil {
		explained.Code = cmp.Or(c.profile.classify(r.text), explained.Code)
	}
	if r.code = explained.Code; r.code == event.CodeNeedsLogin && c.profile.about().Login == "" {
		explained.Fix = loginAdvice(c.agent.AuthMethods)
	}
	return explained
}

// describe joins a reply's message and data, where SDKs put the real cause.
func describe(reply *wire.RPCError) string {
	var data struct {
		Details string `json:"details"`
		Message string `json:"message"`
	}
	if wire.Unmarshal(reply.Data, &data) != nil {
		_ = wire.Unmarshal(reply.Data, &data.Details) // a bare string, or nothing to show
	}
	if cause := cmp.Or(data.Details, data.Message); !strings.Contains(reply.Message, cause) {
		return readable(reply.Message) + ": " + readable(cause)
	}
	return readable(reply.Message)
}

// readable unpacks a text that is a model service's error as JSON.
func readable(text string) string {
	var body struct {
		Error struct {
			Code    int    `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
	}
	if wire.Unmarshal([]byte(text), &body) != nil || body.Error.Code == 0 || body.Error.Message == "" {
		return text
	}
	return fmt.Sprintf("status %d: %s", body.Error.Code, body.Error.Message)
}

// classify goes by the reply's code, which for some agents is the model
// service's HTTP status, and then by a status that the text quotes.
func classify(code int, text string) event.Code {
	if code == codeAuthRequired {
		return event.CodeNeedsLogin
	}
	if code < 400 || code > 599 {
		quoted := regexp.MustCompile(`(?i)(?:status(?: code)?|http|error)\W{1,3}([45]\d\d)\b`).FindStringSubmatch(text)
		if quoted == nil {
			return event.CodeError
		}
		code, _ = strconv.Atoi(quoted[1])
	}
	return driver.CodeForStatus(code)
}

func loginAdvice(methods []authMethod) string {
	var ways []string
	for _, m := range methods {
		ways = append(ways, strings.TrimSuffix(cmp.Or(m.Description, m.Name), "."))
	}
	if len(ways) == 0 {
		return "Log in with the agent's own command."
	}
	return "Log in with the agent's own command. It offers: " + strings.Join(ways, "; ") + "."
}

// stopError returns what is wrong with a turn that stopped for that reason.
func stopError(reason string, afterDenial bool) error {
	switch reason {
	case "max_tokens":
		return &driver.Error{
			Code: event.CodeError, Err: errors.New("stopped at the model's limit of tokens"),
			Fix: "Ask it to go on, or compact the session.",
		}
	case "max_turn_requests":
		return &driver.Error{
			Code: event.CodeError, Err: errors.New("stopped at its limit of steps for one turn, or in a loop"),
			Fix: "Ask it to go on.",
		}
	case "refusal":
		return &driver.Error{
			Code: event.CodeError, Err: errors.New("refused to go on"),
			Fix: "Reword the prompt, or try another model.",
		}
	case "cancelled":
		if !afterDenial { // some agents end the turn at a denial
			return errors.New("cancelled the turn by itself")
		}
	}
	return nil
}

// notKept joins [driver.ErrNotKept] to err, without adding to its text.
func notKept(err error) error { return fmt.Errorf("%w%.0w", err, driver.ErrNotKept) }

// classifyByWords knows how model services commonly word a refusal.
func classifyByWords(text string) event.Code {
	lower := strings.ToLower(text)
	has := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(lower, mark) })
	}
	switch {
	case has("authentication required", "unauthenticated", "unauthorized", "invalid api key"):
		return event.CodeNeedsLogin
	case has("rate limit", "quota exceeded", "resource_exhausted", "credits exhausted"):
		return event.CodeRateLimited
	case has("context length", "prompt is too long"):
		return event.CodeContextFull
	}
	if code := classify(0, text); code != event.CodeError {
		return code
	}
	return ""
}

// failedWith returns the error of a turn that an agent ended as if all were well.
func failedWith(text string) *driver.Error {
	text = strings.TrimSpace(text)
	return driver.Errorf(cmp.Or(classifyByWords(text), event.CodeError), "%s", text)
}

func errNoModel() error {
	return &driver.Error{
		Code: event.CodeUnsupported, Err: errors.New("has no default model for this endpoint"),
		Fix: "Pass --model, or set model in this harness's config.",
	}
}

const checkNetwork = "Check the network, and the endpoint if there is one."
