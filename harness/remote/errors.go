package remote

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/wire"
)

var (
	errSilent   = errors.New("it has gone silent")
	errEnded    = outage{errors.New("it ended the stream")}
	errStranger = errors.New("its answer is not one of Reins's")
	errRedirect = errors.New("it redirects, and the token is sent nowhere else")
	errWantsTLS = errors.New("it speaks only https")
)

// An outage is a failure that may pass.
type outage struct{ cause error }

func (o outage) Error() string { return o.cause.Error() }

func isOutage(err error) bool { return errors.As(err, new(outage)) }

// mayHaveArrived reports whether a call that failed could have had its effect.
func mayHaveArrived(err error) bool {
	o, down := errors.AsType[outage](err)
	op, ok := errors.AsType[*net.OpError](o.cause)
	return down && (!ok || op.Op != "dial")
}

func transportError(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return outage{err}
}

// refusal reads an error. A stranger's is not repeated, as it may quote the request.
func (s *server) refusal(resp *http.Response, body io.Reader) error {
	const longest = 64 << 10
	data, err := io.ReadAll(io.LimitReader(body, longest))
	switch status := resp.StatusCode; {
	case status < http.StatusBadRequest:
		return errRedirect
	case err != nil:
		return outage{err}
	case strings.HasPrefix(resp.Header.Get("Content-Type"), rest.ProblemType):
		return s.problem(data)
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return outage{fmt.Errorf("HTTP status %d", status)} // as from a proxy in front of it
	case strings.Contains(string(data), "HTTP request to an HTTPS server"):
		return errWantsTLS
	case status == http.StatusRequestEntityTooLarge:
		return rest.Problemf(rest.TooLarge, "a proxy in front of it refuses a body of this size")
	}
	return fmt.Errorf("%w (HTTP status %d)", errStranger, resp.StatusCode)
}

func (s *server) problem(data []byte) error {
	p := new(rest.Problem)
	if wire.Unmarshal(data, p) != nil || p.Code == "" {
		return errStranger
	}
	p.Detail = strings.ReplaceAll(p.Detail, s.token, "<token>")
	if p.Status == http.StatusServiceUnavailable || p.Code == rest.Internal {
		return outage{p}
	}
	return p
}

func refused(err error, code rest.Code) bool {
	p, ok := errors.AsType[*rest.Problem](err)
	return ok && p.Code == code
}

// explain gives the failure of a call its code, and the next step.
func (s *server) explain(err error) error {
	failure := func(code event.Code, fix string) error {
		return &driver.Error{Code: code, Err: fmt.Errorf("the server at %s cannot be used: %w", s.URL, err), Fix: fix}
	}
	p, isProblem := errors.AsType[*rest.Problem](err)
	switch {
	case isOutage(err): // with this code, a fallback takes over
		return &driver.Error{
			Code: event.CodeOverloaded, Err: fmt.Errorf("the server at %s cannot be reached: %w", s.URL, err),
			Fix: "Start `reins serve` there, or check " + s.setting("`url`") + ".",
		}
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return failure(event.CodeError, "Use a name that its certificate has. If a private CA signed that, set "+s.setting("`ca_file`")+".")
	case errors.Is(err, http.ErrSchemeMismatch):
		return failure(event.CodeError, "Start it with --tls-cert and --tls-key, or correct "+s.setting("`url`")+".")
	case errors.Is(err, errStranger), errors.Is(err, errRedirect), errors.Is(err, errWantsTLS):
		return failure(event.CodeError, "Set "+s.setting("`url`")+" to the address at which `reins serve` itself answers.")
	case !isProblem:
		return err
	case p.Code == rest.Unauthorized:
		return s.badToken(fmt.Errorf("the server refuses the token in %s", s.TokenEnv))
	case p.Code == rest.Forbidden:
		return failure(event.CodeError, "Start it with `--url "+s.URL+"`, or correct "+s.setting("`url`")+".")
	case p.Code == rest.NotFound, p.Code == rest.Invalid:
		return failure(event.CodeError, "Check "+s.setting("`harness`")+", and that both sides have the same version of Reins.")
	}
	return s.failed(event.RunFailed{Code: event.Code(p.Code), Message: p.Detail})
}

// failed passes on a failure of the harness, whose next step is one to take there.
func (s *server) failed(f event.RunFailed) *driver.Error {
	message := f.Message
	if !f.Resets.IsZero() { // the core says so again, in this side's time
		message, _, _ = strings.Cut(message, " The reset is at ")
	}
	e := &driver.Error{Code: portable(f.Code), Err: errors.New(message), Resets: f.Resets, Fix: "That is on the server at " + s.URL + "."}
	if f.Code == event.CodeInterrupted {
		e.Err, e.Fix = fmt.Errorf("the server at %s died during the turn", s.URL), ""
	}
	return e
}

// portable returns code if it is one of a run's.
func portable(code event.Code) event.Code {
	switch code {
	case event.CodeNotInstalled, event.CodeNeedsLogin, event.CodeRateLimited, event.CodeOverloaded, event.CodeContextFull,
		event.CodeUnsupported, event.CodeCrashed, event.CodeTimeout, event.CodeInterrupted, event.CodeTooLarge, event.CodeOverBudget:
		return code
	}
	return event.CodeError
}

func (s *server) cancelled(c event.RunCancelled) *driver.Error {
	return driver.Errorf(event.CodeInterrupted, "the server at %s stopped the turn (%s)", s.URL, cmp.Or(c.Reason, "it gave no reason"))
}
