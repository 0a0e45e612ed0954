package fuzz

import (
	"encoding/binary"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// An edit is what to do, which line, which value in it, and a choice.
	editBytes = 5
	mostEdits = 32
	// renumber is the edit that gives all numbers one odd value.
	renumber = 3
	// mostBytes keeps edits that copy from doubling a text again and again.
	mostBytes = 1 << 20
)

var number = regexp.MustCompile(`": ?-?\d[\d.e]*`)

// oddities are what a program should not send, in place of what it should.
var oddities = append([]string{
	`null`, `true`, `""`, `[]`, `{}`, `[null]`, `[[]]`, `[{}]`, `[""]`, `{"":null}`,
	`" "`, `"\n"`, `"\u0000"`, `"\ud83d"`, "\"\xff\"", `"é"`, `"../.."`, `"/"`, `"{"`, `"9999-12-31T23:59:59-23:00"`, `"0000-01-01T00:00:00+23:00"`,
}, oddNumbers...)

var oddNumbers = []string{`-1`, `9223372036854775807`, `253402300800000`, `0`, `1.7e308`, `-9223372036854775808`, `0.5`}

// JSON fuzzes test with lines of JSON: the samples, with values replaced and with
// lines repeated, moved and lost. Each sample is a seed as it is, and with edits.
func JSON(f *testing.F, samples []string, test func(t *testing.T, text string)) {
	f.Helper()
	random := rand.NewChaCha8([32]byte{})
	for _, sample := range samples {
		edits := make([]byte, 4*editBytes)
		_, _ = random.Read(edits) // it cannot fail
		f.Add(sample, []byte(nil))
		f.Add(sample, edits)
		if number.MatchString(sample) {
			f.Add(sample, []byte{renumber, 0, 0, 0, 0})
			f.Add(sample, []byte{renumber, 0, 0, 1, 0})
		}
	}
	f.Fuzz(func(t *testing.T, sample string, edits []byte) {
		text := vary(sample, edits)
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("the input:\n%s", text)
			}
		})
		test(t, text)
	})
}

func vary(text string, edits []byte) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	known := values(text)
	for edit := range slices.Chunk(edits[:min(len(edits), mostEdits*editBytes)], editBytes) {
		if len(edit) < editBytes {
			break
		}
		at, choice := int(edit[1])%len(lines), int(binary.LittleEndian.Uint16(edit[3:]))
		line := lines[at]
		switch found, what := values(line), edit[0]%10; {
		case len(line) > mostBytes/mostEdits:
		case what == 0:
			lines[at] = ""
		case what == 1:
			lines = slices.Insert(lines, choice%len(lines), line)
		case what == 2:
			other := choice % len(lines)
			lines[at], lines[other] = lines[other], line
		case what == renumber:
			for i := range lines {
				lines[i] = number.ReplaceAllString(lines[i], `":`+oddNumbers[choice%len(oddNumbers)])
			}
		case len(found) > 0:
			v := found[int(edit[2])%len(found)]
			replacement := oddities[choice%len(oddities)]
			if kin := slices.DeleteFunc(slices.Clone(known), func(k value) bool { return k.key != v.key }); what < 6 && len(kin) > 1 {
				replacement = kin[choice%len(kin)].text
			}
			lines[at] = line[:v.start] + replacement + line[v.start+len(v.text):]
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// A value is one at any depth of a text, under that key or index.
type value struct {
	key, text string
	start     int
}

// values returns those of the text, as far as it is JSON.
func values(text string) (found []value) {
	d := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var open []int
	for {
		before := int(d.InputOffset())
		token, err := d.ReadToken()
		if err != nil {
			return found
		}
		end := int(d.InputOffset())
		start := end - len(strings.TrimLeft(text[before:end], " \t\r\n,:"))
		switch token.Kind() {
		case '{', '[':
			open = append(open, start)
			continue
		case '}', ']':
			start, open = open[len(open)-1], open[:len(open)-1]
		}
		if within, count := d.StackIndex(d.StackDepth()); within != '{' || count%2 == 0 { // or else it is a key
			found = append(found, value{d.StackPointer().LastToken(), text[start:end], start})
		}
	}
}
