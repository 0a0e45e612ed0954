package codex

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

type turnError struct {
	Message string `json:"message"`
	// Details hold the cause while Message only counts the attempts.
	Details string `json:"additionalDetails"`
	// Info is a name, or an object with that name as its one key.
	Info wire.Raw `json:"codexErrorInfo"`
}

func (e turnError) classify() *driver.Error {
	failure := &driver.Error{Code: event.CodeError, Err: errors.New(e.cause())}
	var name string
	var variants map[string]struct {
		Status int `json:"httpStatusCode"`
	}
	if wire.Unmarshal(e.Info, &name) != nil {
		_ = wire.Unmarshal(e.Info, &variants) // a new shape is a plain error
	}
	for _, v := range variants {
		failure.Code = driver.CodeForStatus(v.Status)
	}
	switch name {
	case "unauthorized":
		failure.Code = event.CodeNeedsLogin
	case "usageLimitExceeded", "rateLimitExceeded", "sessionBudgetExceeded",
		"apiKeySpendLimitExceeded", "projectSpendLimitExceeded", "organizationSpendLimitExceeded":
		failure.Code = event.CodeRateLimited
	case "serverOverloaded", "internalServerError", "flexUnavailable", "policyCapacityUnavailable":
		failure.Code = event.CodeOverloaded
	case "contextWindowExceeded":
		failure.Code = event.CodeContextFull
	}
	// While it retries, Codex tells these apart only in words.
	switch {
	case strings.Contains(e.Details, "high demand"):
		failure.Code = event.CodeOverloaded
	case e.unreachable():
		failure.Fix = "Check the network, and the endpoint's URL if one is set."
	}
	return failure
}

func (e turnError) unreachable() bool { return strings.Contains(e.cause(), "error sending request") }

// wait is the least that Codex pauses before it retries, which it does not report.
func (e turnError) wait() time.Duration {
	if e.unreachable() {
		return 5 * time.Second
	}
	return 0
}

// cause takes the message out of a refusal that Codex passes on as it came.
func (e turnError) cause() string {
	var body struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
	}
	_ = wire.Unmarshal([]byte(e.Message), &body) // usually it is prose already
	return cmp.Or(body.Error.Message, e.Details, e.Message, "the turn failed")
}

// openError classifies a refusal to open a thread. They all have one code.
func openError(err error) error {
	refusal, ok := errors.AsType[*wire.RPCError](err)
	if !ok {
		return err
	}
	has := func(text string) bool { return strings.Contains(refusal.Message, text) }
	switch {
	case has("no rollout found"), has("invalid session id"), has("invalid thread id"), has("thread not loaded"), has("is archived"):
		return fmt.Errorf("%w: %w", driver.ErrSessionGone, err)
	case has("already has an active writer"):
		return &driver.Error{Code: event.CodeError, Err: err, Fix: "Close the other Codex that has this thread open, or fork the session."}
	}
	return err
}
