package label

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheCheckAndThePatternAgree(t *testing.T) {
	for label, ok := range map[string]bool{
		"gpu": true, "region=eu": true, "example.com/os:1_a-b": true, "4": true, strings.Repeat("a", longest): true,
		"": false, "-x": false, "a b": false, "a,b": false, "é": false, "a\n": false, "a\xff": false, strings.Repeat("a", longest+1): false,
	} {
		if checked, matched := Check(label) == nil, regexp.MustCompile(Pattern).MatchString(label); checked != ok || matched != ok {
			t.Errorf("%q: the check says %v and the pattern %v, want %v", label, checked, matched, ok)
		}
	}
}

func TestLabelsNeedACluster(t *testing.T) {
	if got, err := Asked([]string{"b", "a", "b"}, true); err != nil || !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Asked([]string{"gpu"}, false); err == nil || !strings.Contains(err.Error(), "--database") {
		t.Errorf("without a database: got %v", err)
	}
}
