package api

import (
	"encoding/json"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// Huma has no other way to be told of its errors.
var adoptProblems = sync.OnceFunc(func() { huma.NewError = inputProblem })

func newHuma(mux *http.ServeMux) huma.API {
	adoptProblems()
	api := humago.New(mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info: &huma.Info{
				Title: "Reins", Version: "1",
				Description: "Coding agents behind one interface. The schema of a text/event-stream is that of each frame's data. " +
					"Ignore the fields, types and codes that you don't know: more will be added.",
			},
			Components: &huma.Components{
				Schemas:         newSchemas(),
				SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
			},
			Security: []map[string][]string{{"token": {}}},
		},
		Formats: map[string]huma.Format{
			"application/json": {Marshal: encode, Unmarshal: decode},
			"json":             {Marshal: encode, Unmarshal: decode},
		},
		RejectUnknownQueryParameters: true,
	})
	api.UseMiddleware(vet)
	return api
}

// polish makes the description say what is so: nothing is ever null, and only a
// request is refused for a field that it should not have.
func polish(doc *huma.OpenAPI) {
	schemas := doc.Components.Schemas
	for _, s := range schemas.Map() {
		walk(schemas, s, func(s *huma.Schema) {
			s.Nullable = false
			if s.AdditionalProperties == false {
				s.AdditionalProperties = nil
			}
			if s.ContentEncoding != "" { // decoding checks it, and far faster than huma
				s.ContentEncoding, s.Format = "", "byte"
			}
		})
	}
	for _, item := range doc.Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op == nil {
				continue
			}
			for _, p := range op.Parameters {
				p.Schema.Nullable, p.Schema.Description = false, ""
			}
			if op.RequestBody != nil {
				walk(schemas, op.RequestBody.Content["application/json"].Schema, func(s *huma.Schema) {
					if s.Properties != nil {
						s.AdditionalProperties = false
					}
				})
			}
		}
	}
	doc.Paths[healthPath].Get.Security = []map[string][]string{{}}
}

// walk visits s and all that it holds. No schema of ours holds itself.
func walk(r huma.Registry, s *huma.Schema, visit func(*huma.Schema)) {
	if s == nil {
		return
	}
	visit(s)
	walk(r, r.SchemaFromRef(s.Ref), visit)
	walk(r, s.Items, visit)
	if values, ok := s.AdditionalProperties.(*huma.Schema); ok {
		walk(r, values, visit)
	}
	for _, field := range s.Properties {
		walk(r, field, visit)
	}
}

func (s *Server) description() ([]byte, error) {
	text, err := json.MarshalIndent(s.huma.OpenAPI(), "", "  ")
	return append(text, '\n'), err
}
