package skill

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"

	"github.com/reins/reins/internal/frontmatter"
)

// The limits of the Agent Skills specification, in characters.
const (
	maxName        = 64
	maxDescription = 1024
)

var (
	// strayField matches one of our fields in a file's first lines.
	strayField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(.*\n){0,10}(description|disable-model-invocation):`)
	})
	colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*m`) })
)

// A header is what a scan keeps of a SKILL.md.
type header struct {
	name, description string
	hidden            bool
	warnings          []string
	// sum tells a copy from another skill of the same name.
	sum [sha256.Size]byte
}

func parseHeader(text string) (header, error) {
	doc, err := frontmatter.Parse(text)
	if err != nil {
		return header{}, err
	}
	if !doc.HasFrontMatter && strayField().MatchString(text) {
		return header{}, errors.New("its fields are not in front matter: put them between two lines of ---, with nothing above")
	}
	name, nameErr := doc.Word("name")
	description, ambiguous, descriptionErr := doc.Text("description")
	hidden, hiddenErr := doc.Bool("disable-model-invocation")
	if err := cmp.Or(nameErr, descriptionErr, hiddenErr); err != nil {
		return header{}, err
	}

	h := header{name: oneLine(name), description: oneLine(description), hidden: hidden, sum: sha256.Sum256([]byte(text))}
	if ambiguous {
		h.warn(`the description has an unquoted "#", which is kept here but starts a comment in YAML: put the description in quotes, and any comment on a line of its own`)
	}
	if h.description == "" {
		if h.description = firstParagraph(doc.Body); h.description == "" {
			return header{}, errors.New("it has no description and no instructions: write them, or remove the skill")
		}
		if doc.HasFrontMatter {
			h.warn("it has no description, so its first paragraph stands in: add one that says when to use the skill")
		} else {
			h.warn("it does not start with front matter, so its first paragraph stands in for a description: start it with name and description between two lines of ---")
		}
	}
	if runes := []rune(h.description); len(runes) > maxDescription {
		h.description = string(runes[:maxDescription-1]) + ellipsis
		h.warn(fmt.Sprintf("the description has %d characters and is cut at %d: shorten it", len(runes), maxDescription))
	}
	// The cache must not keep the whole file alive.
	h.name, h.description = strings.Clone(h.name), strings.Clone(h.description)
	return h, nil
}

func (h *header) warn(text string) { h.warnings = append(h.warnings, text) }

// nameIn returns the skill's name in a folder, and what is amiss with it.
func (h header) nameIn(folder string) (name, warning string, err error) {
	name = cmp.Or(h.name, oneLine(folder))
	switch n := utf8.RuneCountInString(name); {
	case n == 0 || n > maxName:
		return "", "", fmt.Errorf("the name has %d characters: give it 1 to %d", n, maxName)
	case !wellFormed(name):
		warning = fmt.Sprintf("the name %q may be refused elsewhere: use lower-case letters, digits and single hyphens between them", name)
	case name != folder:
		warning = fmt.Sprintf("the skill is named %q but its folder %q: rename one of them", name, folder)
	}
	return name, warning, nil
}

func wellFormed(name string) bool {
	return !slices.Contains(strings.Split(name, "-"), "") && !strings.ContainsFunc(name, func(r rune) bool {
		return unicode.IsUpper(r) || r != '-' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
}

// parsePolicy reads agents/openai.yaml, where a skill written for Codex says
// what others say with disable-model-invocation.
func parsePolicy(text string) (header, error) {
	var doc struct {
		Policy struct {
			Implicit *bool `yaml:"allow_implicit_invocation"`
		}
	}
	if !strings.Contains(text, "allow_implicit_invocation") {
		return header{}, nil
	}
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return header{}, fmt.Errorf("%s: correct the YAML", oneLine(yaml.FormatError(err, false, false)))
	}
	return header{hidden: doc.Policy.Implicit != nil && !*doc.Policy.Implicit}, nil
}

// firstParagraph prefers prose to a heading, which mostly repeats the name.
func firstParagraph(body string) string {
	var heading string
	var prose []string
	for line := range strings.Lines(body) {
		switch line = oneLine(line); {
		case line != "" && line[0] != '#':
			prose = append(prose, line)
		case len(prose) > 0:
			return strings.Join(prose, " ")
		default:
			heading = cmp.Or(heading, strings.TrimLeft(line, "# "))
		}
	}
	return cmp.Or(strings.Join(prose, " "), heading)
}

// oneLine makes text fit for a line of a prompt or a terminal.
func oneLine(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCode().ReplaceAllString(text, "")
	}
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unprintable(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)), " ")
}

// unprintable spares the two joiners, which Persian and emoji need.
func unprintable(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !unicode.Is(unicode.Join_Control, r)
}
