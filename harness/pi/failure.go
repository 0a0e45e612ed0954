package pi

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/resets"
	"github.com/reins/reins/internal/wire"
)

// classify gives a code to a failure. Pi reports each as text, in the words of the
// provider's own library.
func classify(text string) *driver.Error {
	status, cause := parseFailure(text)
	says := func(phrases ...string) bool {
		lower := strings.ToLower(text)
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
	}
	e := &driver.Error{Code: driver.CodeForStatus(status), Err: errors.New(cause), Resets: resets.In(text, time.Now())}
	switch {
	case e.Code != event.CodeError:
	case says("no api key", "no model selected", "no models available", "authentication failed", "api key not valid", "token refresh failed"):
		e.Code = event.CodeNeedsLogin
	case says("rate limit", "usage limit", "too many requests", "throttling", "quota", "credit balance"):
		e.Code = event.CodeRateLimited
	case says("context length", "context_length", "context window", "context size", "prompt is too long", "prompt too long",
		"input is too long", "maximum prompt length", "input token count", "token limit", "too many tokens"):
		e.Code = event.CodeContextFull
	case says("overloaded", "service unavailable"):
		e.Code = event.CodeOverloaded
	case says("connection error", "fetch failed", "timed out", "econnrefused", "enotfound"):
		e.Fix = "Check the network and the endpoint's URL, then try again."
	case says("nothing to compact", "already compacted"):
		e.Fix = "Carry on as it is: Pi keeps the latest turns whole, up to compaction.keepRecentTokens in its settings."
	case status == 404, says("model not found"):
		e.Fix = chooseModel
	}
	return e
}

// parseFailure finds the HTTP status, if any, in forms such as `401: {"message":…}`
// and "OpenAI API error (429): …". The cause is the part for a person to read.
func parseFailure(text string) (status int, cause string) {
	cause, _, _ = strings.Cut(text, "Use /login") // which only Pi's terminal has
	cause = strings.TrimSpace(cause)
	if m := regexp.MustCompile(`^([45]\d\d)\b|\(([45]\d\d)\)|"code":\s*([45]\d\d)\b`).FindStringSubmatch(cause); m != nil {
		status, _ = strconv.Atoi(m[1] + m[2] + m[3])
	}
	var body struct {
		Message string `json:"message"`
		Error   struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	if i := strings.IndexByte(cause, '{'); i >= 0 && status > 0 && wire.Unmarshal([]byte(cause[i:]), &body) == nil {
		if said := cmp.Or(body.Error.Message, body.Message); said != "" {
			cause = fmt.Sprintf("%s (HTTP %d)", strings.TrimRight(said, "."), status)
		}
	}
	return status, cmp.Or(cause, "it gave no reason")
}
