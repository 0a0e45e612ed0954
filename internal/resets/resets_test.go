package resets

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// now is 21:10:30 UTC.
var now = time.Date(2026, time.December, 29, 16, 10, 30, 0, time.FixedZone("", -5*3600))

func TestIn(t *testing.T) {
	for text, want := range map[string]string{
		"Rate limit reached for gpt-5. Please try again in 1.5s. Visit":      "1.5s",
		"Please try again in 120ms.":                                         "120ms",
		"Please try again in 6m0s":                                           "6m",
		"You have hit your ChatGPT usage limit. Try again in ~42 min.":       "42m",
		"Please retry after 60 seconds.":                                     "1m",
		"Your quota will reset after 1h2m3s.":                                "1h2m3s",
		"Usage limit reached. It will reset in 2 days 3 hours. To continue":  "51h",
		"or try again in 4 days, 7 hours and 3 minutes.":                     "103h3m",
		"PLEASE WAIT 1 HOUR 2 MINUTES for your limit to reset":               "1h2m",
		"Server requested 120s retry delay (max: 60s).":                      "2m",
		`{"retryDelay": "37s"}`:                                              "37s",
		`429: {"type":"usage_limit_reached","resets_at":1798582230}`:         "1h",
		"You will regain access on 2027-01-01 at 00:00 UTC.":                 "50h49m30s",
		"The limit resets at 2026-12-29T23:10:30+01:00":                      "1h",
		"You've hit your 5-hour limit · resets 10:40pm (UTC)":                "1h29m30s",
		"You've hit your weekly limit · resets 3am (Europe/Paris)":           "4h49m30s",
		"You've hit your weekly limit · resets Jan 2, 12pm (UTC)":            "86h49m30s",
		"resets Dec 30 at 12am (UTC)":                                        "2h49m30s",
		"to purchase more credits or try again at 5:02 PM.":                  "51m30s",
		"or try again at 4:09 PM.":                                           "23h58m30s",
		"or try again at 4:10 PM.":                                           "30s",
		"or try again at Dec 31st, 2026\n6:48 PM.":                           "50h37m30s",
		"or try again at Dec 28th, 2026 6:48 PM.":                            "",
		"Please try again later.":                                            "",
		"retry after 3 more attempts":                                        "",
		"try again in 5 months":                                              "",
		"try again in 99999999999999999999 days":                             "",
		"resets 3pm (Nowhere/Land)":                                          "",
		"resets 13:70pm":                                                     "",
		"Your limit will reset at 2026-12-30 08:00:00, in a zone not given.": "",
	} {
		got, wait := In(text, now), time.Duration(0)
		if !got.IsZero() {
			wait = got.Sub(now)
		}
		if d, _ := time.ParseDuration(want); wait != d {
			t.Errorf("%q resets in %v, want %q", text, wait, want)
		}
	}
}

func TestOfPrefersWhatTheDriverFound(t *testing.T) {
	for _, c := range []struct {
		code         event.Code
		found, wants time.Time
	}{
		{event.CodeRateLimited, now.Add(time.Hour), now.Add(time.Hour)},
		{event.CodeOverloaded, time.Time{}, now.Add(time.Minute)},
		{event.CodeRateLimited, now.Add(-time.Hour), now.Add(time.Minute)},
		{event.CodeNeedsLogin, now.Add(time.Hour), time.Time{}},
	} {
		e := driver.Errorf(c.code, "try again in 60s")
		if e.Resets = c.found; !Of(e, now).Equal(c.wants) {
			t.Errorf("%+v resets at %v", c, Of(e, now))
		}
	}
}

func TestOfKeepsAResetThatHasJustPassed(t *testing.T) {
	e := driver.Errorf(event.CodeRateLimited, "slow down")
	if e.Resets = now.Add(-time.Second); !Of(e, now).Equal(e.Resets) {
		t.Errorf("it resets at %v, want %v", Of(e, now), e.Resets)
	}
}

func TestABackOffIsNoReset(t *testing.T) {
	for attempt, asked := range map[int]bool{0: true, 1: true, 3: true, 4: false, 1000: false} {
		if got := AfterPause(20*time.Second, 2*time.Second, attempt, now); got.Equal(now.Add(20*time.Second)) != asked {
			t.Errorf("a pause of 20s at attempt %d gives %v", attempt, got)
		}
	}
}
