package rest

import (
	"fmt"
	"net/http"

	"github.com/reins/reins/event"
)

// ProblemType is the media type of a [Problem].
const ProblemType = "application/problem+json"

// A Problem is the body of every error, as RFC 9457 describes.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Code   Code   `json:"code"`
	Detail string `json:"detail" doc:"The cause and the next step, for a person."`
}

// A Code says what went wrong, for a program. Every [event.Code] is one too.
type Code string

// The codes that are not those of a run.
const (
	Invalid      Code = "invalid"
	Unauthorized Code = "unauthorized"
	Forbidden    Code = "forbidden"
	ReadOnly     Code = "read_only"
	NotFound     Code = "not_found"
	NameTaken    Code = "name_taken"
	Busy         Code = "busy"
	Answered     Code = "answered"
	Conflict     Code = "conflict"
	Unmerged     Code = "unmerged"
	Internal     Code = "internal"
	Stopping     Code = "stopping"
)

// TooLarge is for a body, as it is for a prompt.
const TooLarge = Code(event.CodeTooLarge)

// Status returns the HTTP status that goes with c.
func (c Code) Status() int {
	switch c {
	case Invalid:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden, ReadOnly:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case NameTaken, Busy, Answered, Conflict, Unmerged, NoCheckpoints:
		return http.StatusConflict
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case Code(event.CodeUnsupported):
		return http.StatusUnprocessableEntity
	case Code(event.CodeNotInstalled), Code(event.CodeNeedsLogin):
		return http.StatusFailedDependency
	case Internal:
		return http.StatusInternalServerError
	case Stopping, Unavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusBadGateway // the harness failed
}

// Problemf returns a problem with the status of its code.
func Problemf(code Code, format string, args ...any) *Problem {
	return &Problem{code.Status(), http.StatusText(code.Status()), code, fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus and ContentType tell the server's framework how to send p.
func (p *Problem) GetStatus() int          { return p.Status }
func (*Problem) ContentType(string) string { return ProblemType }
