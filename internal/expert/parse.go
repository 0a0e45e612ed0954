package expert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/frontmatter"
	"github.com/reins/reins/internal/policy"
)

// grants are the keys of what only the user can give.
var grants = []string{"allow", "add-dirs", "trust"}

// Known is what a file may refer to.
type Known struct {
	Harnesses []string
	// Skills is called only if a file names some.
	Skills func() []string
}

func (f *file) expert(known Known) Expert {
	e := Expert{Name: f.name, Path: f.path, Project: f.within != "", Hides: f.hides}
	// A name that means nothing here may on another machine, or be overridden.
	among := func(what string, names func() []string) func(int, string) (string, error) {
		return func(line int, name string) (string, error) {
			if strings.Contains(name, ": ") {
				return "", fmt.Errorf("has a table, %q: write only the %s's name", name, what)
			}
			all := names()
			if i := slices.IndexFunc(all, func(other string) bool { return strings.EqualFold(name, other) }); i < 0 {
				f.warn(line, "there is no %s %q here; %s", what, name, advise(name, all))
			} else if !slices.Contains(all, name) {
				name = all[i]
			}
			return name, nil
		}
	}
	harness := among("harness", func() []string { return known.Harnesses })

	fields := f.common(&e.Description, &e.Instructions)
	fields["harness"] = word(&e.Harness, harness)
	fields["model"] = word(&e.Model, argument)
	fields["effort"] = word(&e.Effort, argument)
	fields["fallback"] = f.list(&e.Fallback, harness)
	fields["permission"] = word((*string)(&e.Permission), oneOf(driver.Ask, driver.Auto, driver.NoShell, driver.ReadOnly))
	fields["mode"] = word(&e.Mode, oneOf("agent", "plan", "answer"))
	fields["deny"] = f.list(&e.Deny, rule)
	fields["tools"] = f.list(&e.Tools, tool)
	fields["skills"] = f.list(&e.Skills, among("skill", known.Skills))
	fields["mcp"] = func(field frontmatter.Field) error {
		e.MCP = f.servers(field)
		return nil
	}
	for _, key := range grants {
		fields[key] = func(field frontmatter.Field) error {
			e.Ignored = append(e.Ignored, key)
			f.warn(field.Line, "%s is ignored, as a file cannot give rights: pass --%s yourself", key, strings.TrimSuffix(key, "s"))
			return nil
		}
	}
	body := f.read(fields)
	e.Instructions = paragraphs(e.Instructions, body)
	return e
}

// oneOf takes any of the words, with or without its hyphens and capitals.
func oneOf[T ~string](words ...T) func(int, string) (string, error) {
	bare := strings.NewReplacer("-", "", "_", "", " ", "")
	return func(_ int, text string) (string, error) {
		var all []string
		for _, w := range words {
			if strings.EqualFold(bare.Replace(text), bare.Replace(string(w))) {
				return string(w), nil
			}
			all = append(all, string(w))
		}
		return "", fmt.Errorf("cannot be %q; %s", text, advise(text, all))
	}
}

func argument(_ int, text string) (string, error) { return Argument(text) }

// Argument refuses a model or an effort that a harness could take for more than a name, such as a flag of its own.
func Argument(text string) (string, error) {
	if strings.HasPrefix(text, "-") || strings.ContainsAny(text, `"'\`) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf("cannot be %q: write a name, as `reins models` lists it", text)
	}
	return text, nil
}

func rule(_ int, text string) (string, error) {
	r, err := policy.ParseRule(text)
	if err != nil {
		return "", fmt.Errorf("is wrong: %w", err)
	}
	return r.String(), nil
}

// toolKinds are the names that agents commonly give to the tools of each kind.
var toolKinds = map[string]string{
	"grep": "read", "glob": "read", "write": "edit", "bash": "shell", "webfetch": "fetch", "websearch": "fetch",
}

func tool(_ int, text string) (string, error) {
	r, err := policy.ParseRule(cmp.Or(toolKinds[strings.ToLower(text)], text))
	switch {
	case err != nil:
		return "", fmt.Errorf("has no %q: use read, edit, shell, fetch, or other:PATTERN for tools by name", text)
	case r.Pattern != "" && r.Kind != "other":
		return "", fmt.Errorf("cannot narrow %s to a pattern: list %[1]s, and put what it must not do under deny", r.Kind)
	}
	return r.String(), nil
}

// A draft is a team whose names have yet to be looked up.
type draft struct {
	*file
	team Team
	// lead is the line of the lead, and members are those of the members.
	lead    int
	members []int
}

func (f *file) team() *draft {
	d := &draft{file: f, team: Team{Name: f.name, Path: f.path, Project: f.within != "", Hides: f.hides}}
	t := &d.team
	fields := f.common(&t.Description, &t.Instructions)
	fields["lead"] = word(&t.Lead, func(line int, name string) (string, error) {
		d.lead = line
		return Name(name), nil
	})
	fields["members"] = d.readMembers
	body := f.read(fields)
	t.Instructions = paragraphs(t.Instructions, body)
	if !f.broken() && (t.Lead == "" || t.Members == nil) {
		f.fail(1, "a team needs a lead and members: write both, as in lead: planner and members: [coder, reviewer]")
	}
	return d
}

// readMembers takes NAME and ROLE: NAME. Each is an expert until [linker.link] knows better.
func (d *draft) readMembers(field frontmatter.Field) error {
	items, err := field.Entries()
	if err == nil && len(items) == 0 {
		err = errors.New("is empty: name at least one expert or team")
	}
	if err != nil {
		return err
	}
	for _, item := range items {
		role, name, hasRole := strings.Cut(item.Text, ":")
		if !hasRole {
			name = role
		}
		m := Member{Name: Name(role), Expert: Name(name)}
		switch {
		case !usable(m.Name) || m.Expert == "" || strings.ContainsAny(name, ":{[,"):
			d.fail(item.Line, "%q is not a member: write the name of an expert or a team, or ROLE: NAME", item.Text)
		case slices.ContainsFunc(d.team.Members, func(other Member) bool { return other.Name == m.Name }):
			d.fail(item.Line, "%s is a member already: remove one, or give each a role of its own, as ROLE: NAME", m.Name)
		default:
			d.team.Members, d.members = append(d.team.Members, m), append(d.members, item.Line)
		}
	}
	return nil
}
