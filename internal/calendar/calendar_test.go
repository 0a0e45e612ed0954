package calendar

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestNextTimes(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"weekdays", "0 9 * * MON-fri", "UTC", "2027-01-01T09:00:00Z", "01-04 09:00 +00:00, 01-05 09:00 +00:00"},
		{"7 is Sunday", " 0  9 * * 6-7\r\n", "UTC", "2027-01-02T10:00:00Z", "01-03 09:00 +00:00, 01-09 09:00 +00:00"},
		{"a weekend", "0 9 * * Sat-Sun", "UTC", "2027-01-02T10:00:00Z", "01-03 09:00 +00:00, 01-09 09:00 +00:00"},
		{"day or weekday", "0 0 13 * fri", "UTC", "2027-01-09T00:00:00Z", "01-13 00:00 +00:00, 01-15 00:00 +00:00"},
		{"gap", "30 2 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "03-28 03:00 +02:00, 03-29 02:30 +02:00"},
		{"gap, from its last second", "30 2 * * *", "Europe/Berlin", "2027-03-28T00:59:59Z", "03-28 03:00 +02:00, 03-29 02:30 +02:00"},
		{"several in a gap", "0,30 2,3 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "03-28 03:00 +02:00, 03-28 03:30 +02:00"},
		{"gap at midnight", "@daily", "America/Santiago", "2023-09-02T12:00:00Z", "09-03 01:00 -03:00, 09-04 00:00 -03:00"},
		{"repeat", "30 2 * * *", "Europe/Berlin", "2027-10-30T12:00:00Z", "10-31 02:30 +02:00, 11-01 02:30 +01:00"},
		{"repeat, from within", "30 2 * * *", "Europe/Berlin", "2027-10-31T01:10:00Z", "11-01 02:30 +01:00"},
		{"hourly in a gap", "30 * * * *", "Europe/Berlin", "2027-03-28T00:00:00Z", "03-28 01:30 +01:00, 03-28 03:30 +02:00"},
		{"hourly in a repeat", "30 * * * *", "Europe/Berlin", "2027-10-31T00:00:00Z", "10-31 02:30 +02:00, 10-31 02:30 +01:00, 10-31 03:30 +01:00"},
		{"the end of a leap year", "0 9 2 1 *", "America/New_York", "2040-12-30T00:00:00Z", "01-02 09:00 -05:00"},
		{"never", "0 0 30 2 *", "Europe/Berlin", "2027-01-01T00:00:00Z", "01-01 00:00 +00:00"},
	} {
		cron, at := must(ParseCron(c.cron, must(Zone(c.zone)))), must(time.Parse(time.RFC3339, c.after))
		for want := range strings.SplitSeq(c.want, ", ") {
			if at = cron.Next(at); at.Format("01-02 15:04 -07:00") != want {
				t.Errorf("%s: got %v, want %s", c.name, at, want)
			}
		}
	}
}

func TestADailyTimeComesOnceEveryDay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"Europe/London", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "Africa/Casablanca"} {
		for range 8 {
			wall := time.Date(2027, 1, 1, random.IntN(4), random.IntN(60), 0, 0, time.UTC)
			cron := must(ParseCron(wall.Format("4 15 * * *"), must(Zone(name))))
			at := time.Date(2026, 12, 31, 12, 0, 0, 0, cron.zone)
			for ; wall.Year() < 2029; wall = wall.AddDate(0, 0, 1) {
				at = cron.Next(at)
				if start, _ := at.ZoneBounds(); !reading(at).Equal(wall) && (!at.Equal(start) || reading(at).Sub(wall).Abs() > time.Hour) {
					t.Fatalf("%s: %s came at %v", name, wall.Format(time.DateTime), at)
				}
			}
		}
	}
}

func TestBadCronIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"": "five fields", "0 0 9 * * *": "five fields", "daily": "five fields", "@every 1s": "five fields", "@reboot": "cannot be read",
		"61 * * * *": "above maximum (59)", "*/0 * * * *": "positive", "TZ=UTC": "time zone", "0 9 * * funday": "funday",
	} {
		if _, err := ParseCron(text, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestMoments(t *testing.T) {
	now := time.Date(2027, 3, 1, 12, 0, 0, 0, must(Zone("Europe/Berlin")))
	for text, want := range map[string]string{
		"+90m": "2027-03-01T13:30:00+01:00", "17:30": "2027-03-01T17:30:00+01:00", " 9:05 ": "2027-03-02T09:05:00+01:00",
		"2027-07-01 09:00": "2027-07-01T09:00:00+02:00", "2027-07-01t09:00:30z": "2027-07-01T11:00:30+02:00",
		"2027-03-28 02:30": "2027-03-28T03:00:00+02:00", "2027-10-31T02:30": "2027-10-31T02:30:00+02:00",
		"tomorrow": "", "2027-02-30 09:00": "", "2027-07-01": "", "-2h": "",
	} {
		if got, err := ParseMoment(text, now); (err != nil) != (want == "") || err == nil && got.Format(time.RFC3339) != want {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestKeptWhileAnyKeeps(t *testing.T) {
	data := t.TempDir()
	must(0, os.Mkdir(filepath.Join(data, "run"), 0o700))
	seen := []bool{Kept(data)}
	for _, keeper := range []interface{ Close() error }{must(Keep(data)), must(Keep(data))} {
		seen = append(seen, Kept(data))
		must(0, keeper.Close())
	}
	if seen = append(seen, Kept(data)); !slices.Equal(seen, []bool{false, true, true, false}) {
		t.Errorf("with 0, 2, 1 and 0 keepers: %v", seen)
	}
}
