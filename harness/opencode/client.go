package opencode

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A client calls a server's API. A route is a method and a path, and dir is the
// workspace that the call is about.
type client struct {
	url, password string
	transport     *http.Transport
	blame         func(context.Context, error) error
}

// A refusal is an answer that is no success.
type refusal struct {
	route  string
	status int
	failure
}

func (r *refusal) Error() string { return fmt.Sprintf("%s: %d: %s", r.route, r.status, r.text()) }

// open returns an answer whose body is yet to be read.
func (c *client) open(ctx context.Context, dir, route string, in any) (*http.Response, error) {
	var body []byte
	if in != nil {
		var err error
		if body, err = wire.Marshal(in); err != nil {
			return nil, err
		}
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth("opencode", c.password)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("X-Opencode-Directory", url.PathEscape(dir))
	request.Close = true // the server may close an idle connection just as we reuse it
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, c.blame(ctx, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	const most = 4 << 10
	text, _ := io.ReadAll(io.LimitReader(response.Body, most)) // the status says enough
	refused := &refusal{route: route, status: response.StatusCode}
	if wire.Unmarshal(text, &refused.failure) != nil || refused.Data.Message == "" {
		refused.Data.Message = strings.TrimSpace(string(text))
	}
	return nil, refused
}

func (c *client) call(ctx context.Context, dir, route string, in, out any) error {
	response, err := c.open(ctx, dir, route, in)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return c.decode(ctx, response.Body, route, out)
}

func (c *client) decode(ctx context.Context, body io.Reader, route string, out any) error {
	text, err := io.ReadAll(io.LimitReader(body, wire.MaxLine+1))
	switch {
	case err != nil:
		return c.blame(ctx, err)
	case len(text) > wire.MaxLine:
		return driver.Errorf(event.CodeTooLarge, "%s: the answer is over the limit of 128 MiB", route)
	case out == nil:
		return nil
	}
	if err := wire.Unmarshal(text, out); err != nil {
		return fmt.Errorf("%s: %w", route, err)
	}
	return nil
}

// validID reports whether id could be a session's, and so is safe in a path.
func validID(id string) bool {
	const characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return strings.HasPrefix(id, "ses") && strings.Trim(id, characters) == ""
}
