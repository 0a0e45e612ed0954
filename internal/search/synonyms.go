package search

import (
	"regexp"
	"strings"
	"sync"
)

// thesaurus has a line for each thing that is said in several ways in computing.
// A phrase is written as one word. A word after ">" is what those before it may
// mean, but not the other way round.
const thesaurus = `
get fetch retrieve read show view display see print inspect dump cat
list enumerate ls show
find search locate lookup lookfor query grep recall filter
create make new add generate setup
write save store
add append insert attach
update edit modify change alter patch set replace fix rewrite rename
delete remove erase drop trash forget discard
move rename relocate mv
copy duplicate clone
run execute evaluate invoke trigger launch
start begin launch
stop end halt finish cancel
close quit exit shut dismiss
open load
navigate go goto visit browse
reload refresh
select choose pick switch focus
click tap press hit
type enter input fill populate write
wait sleep pause hold delay
toggle enable disable turn
compress zip gzip
check audit test verify validate
send post submit
link connect relation relationship associate
remember memorize recall forget > memory
sum total plus calculate add
directory folder dir
image picture photo png jpeg screenshot
audio sound mp3
video film movie recording
page website site webpage tab doc
web website site webpage > browser
file document
url address link
user people person member account
comment reply discussion
database table db
property field column attribute
row record entry item
info metadata details stat
size big large small dimension
dialog popup modal alert prompt
javascript js script
environment env
variable var
log console
error warning failure
network http traffic xhr
key keyboard shortcut hotkey
performance speed slow fast profile
permission access allow
multiple several many batch
content text
simulate emulate mock
mouse cursor pointer > hover
style stylesheet css font color
`

// synonyms maps a stem to those that it may stand for.
var synonyms = sync.OnceValue(func() map[string][]string {
	stems, table := stemmer{}, map[string][]string{}
	for line := range strings.Lines(thesaurus) {
		words, meanings, oneWay := strings.Cut(line, ">")
		if !oneWay {
			meanings = words
		}
		for _, word := range stems.terms(words) {
			table[word] = append(table[word], stems.terms(meanings)...)
		}
	}
	return table
})

// shapes recognise a value in a request, where a tool speaks of its kind.
var shapes = sync.OnceValue(func() []shape {
	return []shape{
		{"url", regexp.MustCompile(`(?i)^(https?://|www\.|localhost\b|[\w.-]+\.(com|org|net|io|dev)(/|$))`)},
		{"file", regexp.MustCompile(`^[\w*./~\\-]*[\w*]\.[a-zA-Z]\w{0,3}$`)},
		{"number", regexp.MustCompile(`^-?\d+(\.\d+)?$`)},
	}
})

type shape struct {
	kind    string
	pattern *regexp.Regexp
}

// kindsIn returns "file" for "notes.txt", and so on.
func kindsIn(query string) []string {
	var kinds []string
	for field := range strings.FieldsSeq(query) {
		for _, s := range shapes() {
			if s.pattern.MatchString(strings.Trim(field, "\"'`(),.?!")) {
				kinds = append(kinds, s.kind)
				break
			}
		}
	}
	return kinds
}
