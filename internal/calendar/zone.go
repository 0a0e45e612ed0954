package calendar

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// Zone returns the zone with that IANA name. No name stands for this machine's
// zone, which is then named too, so that any other machine can keep to it.
func Zone(name string) (*time.Location, error) {
	if name == "" || strings.EqualFold(name, "local") {
		return localZone()
	}
	if strings.EqualFold(name, "utc") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %q; use an IANA name with its capitals, such as Europe/Berlin, America/New_York or UTC", name)
	}
	return zone, nil
}

func localZone() (*time.Location, error) {
	link, _ := os.Readlink("/etc/localtime")
	file, _ := os.ReadFile("/etc/timezone")
	for _, name := range []string{strings.TrimPrefix(os.Getenv("TZ"), ":"), link, string(file), "UTC"} {
		if _, below, ok := strings.Cut(name, "zoneinfo/"); ok {
			name = below
		}
		name = strings.TrimSpace(name)
		if zone, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" && keepsLocalTime(zone) {
			return zone, nil
		}
	}
	return nil, errors.New("the name of this machine's time zone is not known; give one, such as Europe/Berlin")
}

// keepsLocalTime tells a name that is out of date, by its offsets in both halves of the year.
func keepsLocalTime(zone *time.Location) bool {
	now := time.Now()
	later := now.AddDate(0, 6, 0)
	return reading(now).Equal(reading(now.In(zone))) && reading(later).Equal(reading(later.In(zone)))
}
