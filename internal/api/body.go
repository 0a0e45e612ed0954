package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/wire"
)

// vet refuses a body by its declared length, and a query of which huma would
// silently drop a part. It takes any body for JSON, whatever curl has called it:
// no form can pass the door, which wants a header.
func vet(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	switch _, err := url.QueryUnescape(r.URL.RawQuery); {
	case r.ContentLength > ctx.Operation().MaxBodyBytes:
		refuse(w, r, bodyTooLarge())
	case err != nil:
		refuse(w, r, rest.Problemf(rest.Invalid, "query: %v; write a percent sign as %%25", err))
	default:
		r.Header.Del("Content-Type")
		next(ctx)
	}
}

func encode(w io.Writer, v any) error {
	text, err := wire.Marshal(v)
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}

// decode is strict about names. Huma lets "Permission" pass, which would then
// restrict nothing, as would a rule whose letters had been replaced.
func decode(text []byte, v any) error {
	if !utf8.Valid(text) {
		return errors.New("not in UTF-8; convert it, and send what is not text as an attachment")
	}
	// What is left to allow is the escape of half a character, which JavaScript writes for a cut string.
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), v, jsontext.AllowInvalidUTF8(true), json.RejectUnknownMembers(true))
	switch wrong, parsed := errors.AsType[*json.SemanticError](err); {
	case err == nil:
		return nil
	case !parsed:
		_, cause, _ := strings.Cut(err.Error(), ": ") // less the package's name
		return fmt.Errorf("not valid JSON: %s", cause)
	default:
		return misfit(wrong)
	}
}

// misfit words an error without the types of Go's that it has.
func misfit(e *json.SemanticError) error {
	switch {
	case errors.Is(e.Err, json.ErrUnknownName):
		return fmt.Errorf("there is no field %s; names are in lower case", e.JSONPointer)
	case e.GoType == reflect.TypeFor[[]byte]():
		return fmt.Errorf("%s is not base64 with padding and without line breaks", e.JSONPointer)
	}
	return fmt.Errorf("%s has the wrong type or is out of range; see /v1/openapi.json", e.JSONPointer)
}
