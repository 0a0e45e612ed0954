package api

import (
	"context"
	"iter"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/api/sse"
)

// The limits of a body, and of one that has a prompt.
const (
	maxBody       = 1 << 20
	maxPromptBody = 64 << 20
)

// A route is an operation of the API.
type route struct {
	id, pattern, summary string
	// status and limit replace the usual ones.
	status int
	limit  int64
}

// A group registers routes under one heading of the description.
type group struct {
	*Server
	tag string
}

func (g group) operation(r route) huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	return g.seated(huma.Operation{
		OperationID: r.id, Method: method, Path: path, Summary: r.summary, Tags: []string{g.tag},
		DefaultStatus: r.status, MaxBodyBytes: max(r.limit, maxBody), BodyReadTimeout: bodyTimeout,
	})
}

func register[I, O any](g group, op huma.Operation, handle func(context.Context, *I) (*O, error)) {
	huma.Register(g.huma, op, func(ctx context.Context, in *I) (*O, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, g.problem(ctx, err)
		}
		return out, nil
	})
}

// answer registers a route that answers with JSON.
func answer[I, O any](g group, r route, handle func(context.Context, *I) (O, error)) {
	type output struct{ Body O }
	register(g, g.operation(r), func(ctx context.Context, in *I) (*output, error) {
		body, err := handle(ctx, in)
		return &output{body}, err
	})
}

// act registers a route that answers with no body.
func act[I any](g group, r route, handle func(context.Context, *I) error) {
	register(g, g.operation(r), func(ctx context.Context, in *I) (*struct{}, error) { return nil, handle(ctx, in) })
}

// raw registers a route whose handler, once found, writes the answer itself.
func raw[I any](g group, r route, mediaType string, schema *huma.Schema, find func(context.Context, *I) (http.HandlerFunc, error)) {
	op := g.operation(r)
	op.Responses = map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{mediaType: {Schema: schema}}}}
	register(g, op, func(ctx context.Context, in *I) (*huma.StreamResponse, error) {
		handle, err := find(ctx, in)
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			r, w := humago.Unwrap(ctx)
			handle(w, r)
		}}, err
	})
}

// A feed is the content of a stream. Id, if set, gives a value's event id.
type feed[T any] struct {
	values func(context.Context) iter.Seq2[T, error]
	id     func(T) int64
}

// stream registers a route that answers with server-sent events. What open finds
// wrong is an ordinary error; a later one is a last frame named "problem".
func stream[I, T any](g group, r route, open func(context.Context, *I) (feed[T], error)) {
	schema := g.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	raw(g, r, sse.MediaType, schema, func(ctx context.Context, in *I) (http.HandlerFunc, error) {
		f, err := open(ctx, in)
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodHead {
				w.Header().Set("Content-Type", sse.MediaType)
				return
			}
			ctx, cancel := g.untilStop(ctx)
			defer cancel()
			g.meters.streams.Add(1)
			defer g.meters.streams.Add(-1)
			if err := sse.Send(ctx, w, f.frames(g.Server)); err != nil {
				g.Logger.Error("sending a stream", "error", err)
			}
		}, err
	})
}

func (f feed[T]) frames(s *Server) sse.Source {
	return func(ctx context.Context) iter.Seq[sse.Frame] {
		return func(yield func(sse.Frame) bool) {
			for value, err := range f.values(ctx) {
				if ctx.Err() != nil { // a plain end tells the reader to come back
					return
				}
				if err != nil {
					yield(sse.Frame{Name: "problem", Data: s.problem(ctx, err)})
					return
				}
				frame := sse.Frame{Data: value}
				if f.id != nil {
					frame.ID = strconv.FormatInt(f.id(value), 10)
				}
				if !yield(frame) {
					return
				}
			}
		}
	}
}

// Paging has the parameters of a list that may be long.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor" doc:"The next of the page before."`
}

func badCursor() error {
	return rest.Problemf(rest.Invalid, "query.cursor: pass the `next` of the page before, or nothing")
}

// page cuts one page from a list that grows only at its end.
func page[T any](all []T, p Paging) (list rest.List[T], err error) {
	from := 0
	if p.Cursor != "" {
		if from, err = strconv.Atoi(p.Cursor); err != nil || from < 0 {
			return list, badCursor()
		}
	}
	if list.Items = all[min(from, len(all)):]; len(list.Items) > p.Limit {
		list.Items, list.Next = list.Items[:p.Limit], strconv.Itoa(from+p.Limit)
	}
	return list, nil
}

func whole[T any](items []T, err error) (rest.List[T], error) { return rest.List[T]{Items: items}, err }

func each[A, B any](list []A, convert func(A) B) []B {
	converted := make([]B, len(list))
	for i, a := range list {
		converted[i] = convert(a)
	}
	return converted
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }
