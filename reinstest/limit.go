package reinstest

import (
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// UsageLimit is a subscription's limit, which ends after resets: a 429 with the
// words and headers in which the API's vendor tells of that. It is [Step.Alone].
func UsageLimit(resets time.Duration) Step {
	step := Fail(http.StatusTooManyRequests).RetryAfter(resets).Alone()
	step.failure.usageLimit = true
	return step
}

// RetryAfter makes a failure say when to try again, in a Retry-After header and
// as the API's vendor does in the body. It panics if the step is no failure.
func (s Step) RetryAfter(wait time.Duration) Step {
	if s.failure == nil {
		panic("reinstest: RetryAfter is for a failure")
	}
	f := *s.failure
	f.wait = wait
	s.failure = &f
	return s
}

// WithQuota reports that a share, from 0 to 1, of a subscription's limit is
// used, and when that resets. The Gemini API has no headers for it.
func (s Step) WithQuota(used float64, resets time.Time) Step {
	s.quota = &quota{used, resets}
	return s
}

type quota struct {
	used   float64
	resets time.Time
}

// seconds is the wait, rounded up as in Retry-After.
func (f failure) seconds() int { return int(math.Ceil(f.wait.Seconds())) }

// resets is the wait's end.
func (f failure) resets() time.Time { return time.Now().Add(f.wait) }

// setLimits adds the headers that tell of the step's wait and quota.
func (s Step) setLimits(h http.Header, api string) {
	q, status := s.quota, "allowed"
	if f := s.failure; f != nil && f.wait > 0 {
		h.Set("Retry-After", strconv.Itoa(f.seconds()))
		if f.usageLimit {
			q, status = &quota{1, f.resets()}, "rejected"
		}
	}
	if q == nil {
		return
	}
	resets := strconv.FormatInt(q.resets.Unix(), 10)
	switch api {
	case apiAnthropic:
		const prefix = "Anthropic-Ratelimit-Unified-"
		h.Set(prefix+"Status", status)
		h.Set(prefix+"Representative-Claim", "five_hour")
		h.Set(prefix+"Reset", resets)
		h.Set(prefix+"5h-Utilization", strconv.FormatFloat(q.used, 'f', -1, 64))
		h.Set(prefix+"5h-Reset", resets)
	case apiResponses:
		const prefix = "X-Codex-Primary-"
		h.Set(prefix+"Used-Percent", strconv.FormatFloat(q.used*100, 'f', 1, 64))
		h.Set(prefix+"Window-Minutes", "300")
		h.Set(prefix+"Reset-At", resets)
	case apiChat: // as GitHub Copilot does
		left := strconv.FormatFloat(100-q.used*100, 'f', 1, 64)
		snapshot := url.Values{"ent": {"1000"}, "ov": {"0.0"}, "ovPerm": {"false"}, "rem": {left}, "rst": {q.resets.UTC().Format(time.RFC3339)}}
		h.Set("X-Quota-Snapshot-Premium_interactions", snapshot.Encode())
	}
}
