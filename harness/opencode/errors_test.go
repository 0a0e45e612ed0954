package opencode

import (
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

func TestFailuresGetACodeAndAReset(t *testing.T) {
	for _, c := range []struct {
		data   string
		code   event.Code
		resets time.Duration
	}{
		{`{"message":"Slow down","statusCode":429,"responseHeaders":{"retry-after":"600"}}`, event.CodeRateLimited, 10 * time.Minute},
		{`{"message":"Slow down","statusCode":429,"responseBody":"{\"retryDelay\":\"120s\"}"}`, event.CodeRateLimited, 2 * time.Minute},
		{`{"message":"Your credit balance is too low","statusCode":400}`, event.CodeRateLimited, 0},
		{`{"message":"Resource has been exhausted"}`, event.CodeRateLimited, 0},
		{`{"message":"Cannot connect to 127.0.0.1:42957"}`, event.CodeError, 0},
		{`{"message":"The quota service is down","statusCode":503}`, event.CodeOverloaded, 0},
	} {
		var f failure
		if err := wire.Unmarshal([]byte(`{"name":"APIError","data":`+c.data+`}`), &f); err != nil {
			t.Fatal(err)
		}
		if got := f.err(); got.Code != c.code || max(0, time.Until(got.Resets)).Round(time.Minute) != c.resets {
			t.Errorf("%s is %s until %v, want %s for %v", c.data, got.Code, got.Resets, c.code, c.resets)
		}
	}
}
