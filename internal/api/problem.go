package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/nospace"
)

// problem gives an error its code.
func (s *Server) problem(ctx context.Context, err error) *rest.Problem {
	if p, ok := errors.AsType[*rest.Problem](err); ok {
		return p
	}
	code := rest.Internal
	_, conflict := errors.AsType[*reins.ConflictError](err)
	switch failure, failed := errors.AsType[*reins.Error](err); {
	case failed:
		code = rest.Code(failure.Code)
	case errors.Is(err, reins.ErrInvalid):
		code = rest.Invalid
	case errors.Is(err, reins.ErrNotFound):
		return rest.Problemf(rest.NotFound, "%v; it was deleted, or is spelt otherwise", err)
	case errors.Is(err, reins.ErrNameTaken):
		return rest.Problemf(rest.NameTaken, "%v; choose another", err)
	case errors.Is(err, reins.ErrBusy):
		code = rest.Busy
	case conflict:
		code = rest.Conflict
	case errors.Is(err, reins.ErrUnmerged):
		return rest.Problemf(rest.Unmerged, "%v; merge it, or force this to throw it away", err)
	case errors.Is(err, reins.ErrAnswered):
		code = rest.Answered
	case s.serving.Err() != nil, errors.Is(err, reins.ErrClosed):
		return rest.Problemf(rest.Stopping, "the server is stopping; try again once it is back")
	case errors.Is(context.Cause(ctx), access.ErrRevoked):
		return rest.Problemf(rest.Unauthorized, "%v; get another", access.ErrRevoked)
	case ctx.Err() != nil:
		return &rest.Problem{Status: statusCallerGone, Code: code, Detail: err.Error()}
	default:
		s.Logger.Error("answering a request", "error", err)
	}
	return rest.Problemf(code, "%v", nospace.Explain(err))
}

// statusCallerGone is seen only in logs and metrics, where nginx made it customary.
const statusCallerGone = 499

// inputProblem words what huma finds wrong with a request. Unlike huma's own
// errors, it does not send the input back, which may be large or secret.
func inputProblem(status int, message string, causes ...error) huma.StatusError {
	const most = 5
	if status == http.StatusRequestEntityTooLarge {
		return bodyTooLarge()
	}
	var details []string
	for _, cause := range causes[:min(len(causes), most)] {
		if d, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			details = append(details, d.Location+": "+d.Message)
		} else if cause != nil {
			details = append(details, cause.Error())
		}
	}
	if len(details) > 0 {
		message = strings.Join(details, "; ")
	}
	return rest.Problemf(rest.Invalid, "%s", message)
}

func bodyTooLarge() *rest.Problem {
	return rest.Problemf(rest.TooLarge, "the body is over the limit of %d MiB, or %d MiB with a prompt; put large files in the workspace and name them",
		maxBody>>20, maxPromptBody>>20)
}
