// Package expert reads the files that define experts and teams.
package expert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/phrase"
)

// None is the name that takes a session's expert or team away.
const None = "none"

// An Expert is a role: who does the work, how, and within which bounds.
type Expert struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// Path is its file. Project is set if that came with the project, and not from the user.
	Path    string `json:"path,omitzero"`
	Project bool   `json:"project,omitzero"`
	// Hides is the user's own file of that name, if the project's takes its place.
	Hides string `json:"hides,omitzero"`

	// Harness, Model, Effort and Fallback count where the caller chooses none.
	Harness  string   `json:"harness,omitzero"`
	Model    string   `json:"model,omitzero"`
	Effort   string   `json:"effort,omitzero"`
	Fallback []string `json:"fallback,omitzero"`

	// Permission, Mode, Deny and Tools narrow what the user chose.
	Permission driver.Permission `json:"permission,omitzero"`
	Mode       string            `json:"mode,omitzero"`
	Deny       []string          `json:"deny,omitzero"`
	// Tools, unless nil, are all that it may use: kinds of action, and other:PATTERN.
	Tools []string `json:"tools,omitzero"`
	// Ignored are the keys with which its file asks for more rights.
	Ignored []string `json:"ignored,omitzero"`

	// MCP are servers of its own. A project's wait until it is trusted.
	MCP map[string]Server `json:"mcp,omitzero"`
	// Skills are loaded along with its Instructions.
	Skills       []string `json:"skills,omitzero"`
	Instructions string   `json:"instructions,omitzero"`
}

// A Server is an MCP server, with a Command or a URL.
type Server struct {
	Command []string          `json:"command,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	SSE     bool              `json:"sse,omitzero"`
}

// Define checks a server as config would, and returns it in that form.
func Define(name string, s Server) (config.MCP, error) {
	_, def, err := config.MCP{Command: s.Command, Env: s.Env, URL: s.URL, Headers: s.Headers, SSE: s.SSE}.Table(name)
	return def, err
}

// A Team is a lead, which is an expert, and the members that it delegates to.
type Team struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	Path        string `json:"path,omitzero"`
	Project     bool   `json:"project,omitzero"`
	Hides       string `json:"hides,omitzero"`

	Lead    string   `json:"lead"`
	Members []Member `json:"members"`
	// Instructions are for the lead, after its own.
	Instructions string `json:"instructions,omitzero"`
}

// A Member is an Expert or a Team, under the name that the lead knows it by.
type Member struct {
	Name   string `json:"name"`
	Expert string `json:"expert,omitzero"`
	Team   string `json:"team,omitzero"`
}

// The kinds of definition.
const (
	KindExpert = "expert"
	KindTeam   = "team"
)

// A Problem is something wrong with the file of an expert or a team.
type Problem struct {
	// Kind, which is "expert" or "team", and Name say what the file would define.
	Kind string `json:"kind"`
	Name string `json:"name,omitzero"`
	Path string `json:"path"`
	Line int    `json:"line,omitzero"`
	// Message names the cause and the fix.
	Message string `json:"message"`
	// Skipped is set if the definition cannot be used. Otherwise this is a warning.
	Skipped bool `json:"skipped,omitzero"`
}

// String returns "file:line: text".
func (p Problem) String() string {
	if p.Line == 0 {
		return p.Path + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Message)
}

// A Set is definitions, and what is wrong with their files.
type Set struct {
	Experts  []Expert  `json:"experts,omitzero"`
	Teams    []Team    `json:"teams,omitzero"`
	Problems []Problem `json:"problems,omitzero"`
}

// Over returns s with the definitions of base whose names it lacks.
func (s Set) Over(base Set) Set {
	return Set{
		Experts:  union(s.Experts, base.Experts, func(e Expert) string { return e.Name }),
		Teams:    union(s.Teams, base.Teams, func(t Team) string { return t.Name }),
		Problems: base.Problems,
	}
}

func union[T any](first, second []T, name func(T) string) []T {
	all := slices.Concat(first, second)
	slices.SortStableFunc(all, func(a, b T) int { return strings.Compare(name(a), name(b)) })
	return slices.CompactFunc(all, func(a, b T) bool { return name(a) == name(b) })
}

// Expert returns the one of that name, or why there is none.
func (s Set) Expert(name string) (Expert, error) {
	return lookUp(s, KindExpert, name, s.Experts, func(e Expert) string { return e.Name })
}

// Team returns the one of that name, or why there is none.
func (s Set) Team(name string) (Team, error) {
	return lookUp(s, KindTeam, name, s.Teams, func(t Team) string { return t.Name })
}

func lookUp[T any](s Set, kind, name string, all []T, nameOf func(T) string) (none T, _ error) {
	var known, faults []string
	for _, one := range all {
		if Name(nameOf(one)) == Name(name) {
			return one, nil
		}
		known = append(known, nameOf(one))
	}
	for _, p := range s.Problems {
		if p.Skipped && p.Kind == kind && p.Name == Name(name) {
			faults = append(faults, p.String())
		}
	}
	if len(faults) > 0 {
		return none, fmt.Errorf("the %s %q cannot be used:\n%s", kind, name, strings.Join(faults, "\n"))
	}
	advice := fmt.Sprintf("write .reins/%ss/%s.md", kind, cmp.Or(Name(name), "NAME"))
	if other := map[string]string{KindExpert: KindTeam, KindTeam: KindExpert}[kind]; slices.Contains(s.Names(other), Name(name)) {
		advice = fmt.Sprintf("did you mean the %s of that name?", other)
	} else if nearest := phrase.Nearest(name, known); nearest != "" {
		advice = fmt.Sprintf("did you mean %q?", nearest)
	} else if len(known) > 0 {
		advice += ", or use one of " + strings.Join(known, ", ")
	}
	return none, fmt.Errorf("there is no %s %q; %s", kind, name, advice)
}

// Name returns what a name is known by, whatever its letter case and separators.
func Name(text string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '_'
	})
	return strings.Join(words, "-")
}

// Names returns those of the definitions of one kind.
func (s Set) Names(kind string) (names []string) {
	if kind == KindTeam {
		for _, t := range s.Teams {
			names = append(names, t.Name)
		}
		return names
	}
	for _, e := range s.Experts {
		names = append(names, e.Name)
	}
	return names
}

// Shown returns s for a listing: no list is nil, and no variable or header of an
// MCP server has its value, which may be a secret.
func (s Set) Shown() Set {
	hidden := func(table map[string]string) map[string]string {
		table = maps.Clone(table)
		for key := range table {
			table[key] = "…"
		}
		return table
	}
	shown := Set{append([]Expert{}, s.Experts...), append([]Team{}, s.Teams...), append([]Problem{}, s.Problems...)}
	for i, e := range s.Experts {
		shown.Experts[i].MCP = maps.Clone(e.MCP)
		for name, server := range e.MCP {
			server.Env, server.Headers = hidden(server.Env), hidden(server.Headers)
			shown.Experts[i].MCP[name] = server
		}
	}
	return shown
}

// Harnesses returns that of an expert or a lead, and then those of all members.
// One is empty where no file names it.
func (s Set) Harnesses(m Member) []string {
	team, _ := s.Team(m.Team)
	e, _ := s.Expert(cmp.Or(team.Lead, m.Expert))
	harnesses := []string{e.Harness}
	for _, member := range team.Members {
		harnesses = append(harnesses, s.Harnesses(member)...)
	}
	return harnesses
}
