package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// wholeNumber makes an int of a float that is one, for indexing and for %.
func wholeNumber(v any) any {
	if f, ok := v.(float64); ok && f == math.Trunc(f) && math.Abs(f) <= 1<<53 {
		return int(f)
	}
	return v
}

// decodeJSON returns one JSON value, with every digit of its integers.
func decodeJSON(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return withNumbers(v), nil
}

func withNumbers(v any) any {
	switch v := v.(type) {
	case json.Number:
		if i, err := strconv.Atoi(string(v)); err == nil {
			return i
		}
		f, _ := v.Float64()
		return wholeNumber(f)
	case []any:
		for i, item := range v {
			v[i] = withNumbers(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = withNumbers(item)
		}
	}
	return v
}

// encodeJSON leaves <, > and & as they are, since models and commands read it.
func encodeJSON(v any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(out.Bytes()), err
}

// asText returns a string as it is, nothing for nil, and anything else as JSON.
func asText(v any) (string, error) {
	if text, ok := v.(string); ok || v == nil {
		return text, nil
	}
	data, err := encodeJSON(v)
	return string(data), err
}

// asList returns the items of any slice: some functions give []string or []int.
func asList(v any) ([]any, bool) {
	slice := reflect.ValueOf(v)
	if slice.Kind() != reflect.Slice {
		return nil, false
	}
	items := make([]any, slice.Len())
	for i := range items {
		items[i] = slice.Index(i).Interface()
	}
	return items, true
}

// parseScalar reads typed text as a t. Where any type will do, it is a number or a
// boolean only if that would be written the same again: 1.10, 010 and no stay text.
func parseScalar(text string, t *valueType) (any, bool) {
	switch {
	case t.is("string"):
		return text, true
	case t.is("boolean"):
		return strings.EqualFold(text, "true"), strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	}
	v, _ := decodeJSON([]byte(text))
	switch v.(type) {
	case int:
		if t.is("integer") || t.is("number") {
			return v, true
		}
	case float64:
		if t.is("number") {
			return v, true
		}
	case bool:
	default:
		return text, t == nil
	}
	if again, _ := asText(v); again != text {
		v = text
	}
	return v, t == nil
}
