package period

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestEndsOfARange(t *testing.T) {
	zone, err := time.LoadLocation("America/Santiago") // where 6 September 2026 begins at 01:00
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 9, 8, 15, 30, 0, 0, zone)
	for text, want := range map[string][2]string{
		"Today\t":              {"09-08 00:00", "09-09 00:00"},
		"yesterday":            {"09-07 00:00", "09-08 00:00"},
		"1d":                   {"09-08 00:00", "09-08 00:00"},
		"7D":                   {"09-02 00:00", "09-02 00:00"},
		"2w":                   {"08-26 00:00", "08-26 00:00"},
		"1h30m":                {"09-08 14:00", "09-08 14:00"},
		"2026-09-05":           {"09-05 00:00", "09-06 01:00"},
		"2026-09-06":           {"09-06 01:00", "09-07 00:00"},
		"2026-09-07T12:00:00Z": {"09-07 09:00", "09-07 09:00"},
	} {
		for i, end := range []func(string, time.Time) (time.Time, error){Since, Until} {
			if got, err := end(text, now); err != nil || got.In(zone).Format("01-02 15:04") != want[i] {
				t.Errorf("end %d of %q = %v, %v; want %s", i, text, got, err, want[i])
			}
		}
	}
	if got, err := Since("all", now); err != nil || !got.IsZero() {
		t.Errorf("all = %v, %v; want the zero time", got, err)
	}
	for _, text := range []string{"d", "7", "0d", "-1d", "-1h", "1.5d", "99999999d", "2026-02-30", "01/02/2026", "é"} {
		if got, err := Since(text, now); err == nil {
			t.Errorf("%q = %v, want an error", text, got)
		}
	}
}
