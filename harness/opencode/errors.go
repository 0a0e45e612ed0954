package opencode

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/resets"
)

const mendConfig = "Mend its config, which `opencode debug config` checks, then try again."

// firstBackOff is OpenCode's pause before its first retry, unless the service
// asks for another.
const firstBackOff = 2 * time.Second

// A failure is an error as OpenCode reports it.
type failure struct {
	Name string `json:"name"`
	Data struct {
		Message string `json:"message"`
		Status  int    `json:"statusCode"`
		Path    string `json:"path"`
		Body    string `json:"responseBody"`
		Headers struct {
			RetryAfter string `json:"retry-after"`
		} `json:"responseHeaders"`
	} `json:"data"`
}

func (f failure) text() string {
	text, _, _ := strings.Cut(cmp.Or(f.Data.Message, f.Name), "\n    at ") // a stack trace
	if f.Data.Path != "" && !strings.Contains(text, f.Data.Path) {
		text = f.Data.Path + ": " + text
	}
	return text
}

func (f failure) err() *driver.Error {
	switch f.Name {
	case "ProviderAuthError":
		return driver.Errorf(event.CodeNeedsLogin, "%s", f.text())
	case "ContextOverflowError":
		return driver.Errorf(event.CodeContextFull, "%s", f.text())
	}
	err := driver.Errorf(driver.CodeForStatus(f.Data.Status), "%s", f.text())
	if err.Code == event.CodeError { // a spent balance may come with status 400
		err = classify(f.text(), event.CodeError)
	}
	err.Resets = resets.In(f.Data.Body, time.Now())
	if seconds, _ := strconv.Atoi(f.Data.Headers.RetryAfter); seconds > 0 {
		err.Resets = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	return err
}

// classify goes by the words, which are all that OpenCode gives of a retry.
func classify(text string, otherwise event.Code) *driver.Error {
	lower := strings.ToLower(text)
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
	}
	err := driver.Errorf(otherwise, "%s", text)
	switch {
	case says("rate limit", "rate_limit", "too many requests", "quota", "usage limit", "usage exceeded", "credit balance", "been exhausted"),
		regexp.MustCompile(`\b429\b`).MatchString(text): // and not a port or a count that has those digits
		err.Code = event.CodeRateLimited
	case says("cannot connect", "unable to connect", "fetch failed", "econnrefused", "enotfound", "getaddrinfo"):
		err.Code, err.Fix = event.CodeError, "Check the network, and the endpoint if there is one."
	}
	return err
}

// exitError explains the end of a server.
func exitError(waited error) error {
	text := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(cmp.Or(waited, errors.New("exit status 0")).Error(), "")
	if _, cause, _ := strings.Cut(text, "Error: "); strings.HasPrefix(cause, "Config") {
		return &driver.Error{Err: errors.New(strings.Join(strings.Fields(cause), " ")), Fix: mendConfig}
	}
	return driver.Errorf(event.CodeCrashed, "the server ended: %s", text)
}

// sessionError is for a call about a session, which the server may not have.
func sessionError(err error) error {
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusNotFound {
		return driver.ErrSessionGone
	}
	return err
}
