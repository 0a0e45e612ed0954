package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/testbed/expect"
)

var longAgo = time.Unix(1e9, 0)

func md(name, description string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\nSteps.\n"
}

var must = expect.NoError

// tree makes a folder of old files. Content that starts with "-> " is a link.
func tree(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := fspath.Real(t.TempDir())
	for name, content := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(t, os.Symlink(strings.ReplaceAll(target, "$TOP", dir), path))
			continue
		}
		must(t, os.WriteFile(path, []byte(content), 0o644))
		must(t, os.Chtimes(path, longAgo, longAgo))
	}
	return dir
}

func summary(skills []Skill) string {
	var lines []string
	for _, s := range skills {
		line := s.Name + ": " + s.Description
		if s.Hidden {
			line += " (hidden)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

// check scans, and wants each problem to start with "skip" or "warn" and its
// text to hold the rest.
func check(t *testing.T, l *Library, roots []Root, want string, wantProblems ...string) []Skill {
	t.Helper()
	skills, problems := l.Scan(roots)
	if got := summary(skills); got != want {
		t.Errorf("skills = %q, want %q", got, want)
	}
	if len(problems) != len(wantProblems) {
		t.Fatalf("problems = %+v, want %q", problems, wantProblems)
	}
	for i, p := range problems {
		kind, text, _ := strings.Cut(wantProblems[i], " ")
		if p.Skipped != (kind == "skip") || !strings.Contains(p.Text, text) || !filepath.IsAbs(p.Path) {
			t.Errorf("problem = %+v, want %q", p, wantProblems[i])
		}
	}
	return skills
}

func TestFilesAsSaved(t *testing.T) {
	clean := md("pdf", "Fills PDFs, é")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	const same = "pdf: Fills PDFs, é"
	hiding := func(value string) string { return md("pdf", "d\ndisable-model-invocation: "+value) }

	for name, tt := range map[string]struct{ path, text, want, problem string }{
		"clean":          {text: clean, want: same},
		"CRLF":           {text: strings.ReplaceAll(clean, "\n", "\r\n"), want: same},
		"CR":             {text: strings.ReplaceAll(clean, "\n", "\r"), want: same},
		"BOM":            {text: "\ufeff" + clean, want: same},
		"UTF-16":         {text: utf16, want: same},
		"blank lines":    {text: "\n\n" + clean, want: same},
		"tabs":           {text: strings.ReplaceAll(clean, ": ", ":\t"), want: same},
		"folded":         {text: md("pdf", "|\n  Fills\n  PDFs, é"), want: same},
		"letter case":    {path: "pdf/Skill.MD", text: clean, want: same},
		"category":       {path: "a/b/c/d/e/pdf/SKILL.md", text: clean, want: same},
		"no name":        {text: md("", "Fills PDFs, é"), want: same},
		"escapes":        {text: md("pdf", "\x1b[32mFills\x1b\u202e\u2028PDFs, é"), want: same},
		"colon":          {text: md("pdf", "Use when: asked"), want: "pdf: Use when: asked"},
		"numbers":        {path: "010/SKILL.md", text: md("010", "true"), want: "010: true"},
		"any script":     {path: "表格/SKILL.md", text: md("表格", "填写"), want: "表格: 填写"},
		"hidden":         {text: hiding(`"True"`), want: "pdf: d (hidden)"},
		"not hidden":     {text: hiding("false # for now"), want: "pdf: d"},
		"hash":           {text: md("pdf", "Fixes #3"), want: "pdf: Fixes #3", problem: `warn unquoted "#"`},
		"other folder":   {path: "forms/SKILL.md", text: clean, want: same, problem: `warn its folder "forms"`},
		"odd name":       {text: md("PDF Tools", "d"), want: "PDF Tools: d", problem: "warn lower-case"},
		"no front":       {text: "# PDF\n\nFills\nPDFs, é\n\nSteps.", want: same, problem: "warn does not start with front matter"},
		"no description": {text: md("pdf", ""), want: "pdf: Steps.", problem: "warn no description"},
		"long text":      {text: md("pdf", strings.Repeat("é", 1025)), want: "pdf: " + strings.Repeat("é", 1023) + "…", problem: "warn 1025 characters"},
		"too deep":       {path: "a/b/c/d/e/f/pdf/SKILL.md", text: clean, problem: "warn down to 6 levels"},
		"saved as .txt":  {path: "pdf/SKILL.md.txt", text: clean, problem: "warn no SKILL.md"},
		"no folder":      {path: "pdf.md", text: clean, problem: "skip folder of its own"},
		"long name":      {text: md(strings.Repeat("a", 65), "d"), problem: "skip 65 characters"},
		"unclear hiding": {text: hiding("maybe"), problem: "skip true or false"},
		"text above":     {text: "<!-- a note -->\n" + clean, problem: "skip nothing above"},
		"no fences":      {text: strings.ReplaceAll(clean, "---\n", ""), problem: "skip between two lines of ---"},
		"unclosed":       {text: "---\nname: pdf\n", problem: "skip never closed"},
		"empty":          {problem: "skip no description and no instructions"},
		"Latin-1":        {text: md("pdf", "caf\xe9"), problem: "skip UTF-8"},
		"UTF-16, no BOM": {text: utf16[2:], problem: "skip UTF-8"},
		"too large":      {text: clean + strings.Repeat("x", 1<<20), problem: "skip 1 MiB"},
		"broken link":    {text: "-> gone.md", problem: "skip does not exist"},
		"link loop":      {path: "pdf", text: "-> pdf", problem: "skip links"},
		"folder":         {path: "pdf/SKILL.md/x", problem: "skip regular file"},
		"README":         {path: "README.md", text: "My skills."},
		"dot folder":     {path: ".system/pdf/SKILL.md", text: clean},
	} {
		t.Run(name, func(t *testing.T) {
			if tt.path == "" {
				tt.path = "pdf/SKILL.md"
			}
			dir := tree(t, map[string]string{tt.path: tt.text, "𝑧/SKILL.md": md("𝑧", "good")})
			var problems []string
			if tt.problem != "" {
				problems = append(problems, tt.problem)
			}
			var l Library
			for range 2 { // cold, then warm
				for _, s := range check(t, &l, []Root{{Dir: dir}}, strings.TrimPrefix(tt.want+"; 𝑧: good", "; "), problems...) {
					if text, err := s.Load(); err != nil || !strings.Contains(text, "Steps.\n\nThis skill's folder") {
						t.Errorf("Load = %q, %v", text, err)
					}
				}
			}
		})
	}
}

func TestPrecedence(t *testing.T) {
	dir := tree(t, map[string]string{
		"1/b/SKILL.md": md("b", "first"), "2/b/SKILL.md": md("b", "second"),
		"1/copy/SKILL.md": md("copy", "d"), "2/copy/SKILL.md": strings.ReplaceAll(md("copy", "d"), "\n", "\r\n"),
		"1/a": "-> ../store/a", "2/a": "-> $TOP/store/a", "store/a/SKILL.md": md("a", "linked"),
		"2/file/SKILL.md": "-> ../../store/file.md", "store/file.md": md("file", "stowed"),
		"1/b/examples/x/SKILL.md": md("x", "part of b"),
		"2/cycle":                 "-> .",
		"3":                       "-> 2",
	})
	var roots []Root
	for _, name := range []string{"missing", "store/file.md/under", "1", "2", "3"} {
		roots = append(roots, Root{Dir: filepath.Join(dir, name)})
	}
	check(t, new(Library), roots, "a: linked; b: first; copy: d; file: stowed", "warn is used instead")
}

func TestCodexPolicy(t *testing.T) {
	dir := tree(t, map[string]string{
		"a/SKILL.md": md("a", "d"), "a/agents/openai.yaml": "policy:\r\n  allow_implicit_invocation: false\r\n",
		"b/SKILL.md": md("b", "d"), "b/agents/openai.yaml": "policy: {allow_implicit_invocation: true}",
		"c/SKILL.md": md("c", "d"), "c/agents/openai.yaml": "interface: [broken",
		"d/SKILL.md": md("d", "d"), "d/agents/openai.yaml": "policy: {allow_implicit_invocation: false",
		"e/SKILL.md": md("e", "d"), "e/agents": "a file",
	})
	check(t, new(Library), []Root{{Dir: dir}}, "a: d (hidden); b: d; c: d; e: d", "skip correct the YAML")
}

func TestCache(t *testing.T) {
	dir := tree(t, map[string]string{"a/SKILL.md": md("a", "1")})
	roots, path := []Root{{Dir: dir}}, filepath.Join(dir, "a", fileName)
	var l Library
	save := func(description string, at time.Time) {
		must(t, os.WriteFile(path, []byte(md("a", description)), 0o644))
		must(t, os.Chtimes(path, at, at))
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { l.Scan(roots) })
	}
	wg.Wait()

	save("2", longAgo)
	check(t, &l, roots, "a: 1") // not read again
	save("22", longAgo)
	check(t, &l, roots, "a: 22")
	now := time.Now().Add(time.Second)
	save("33", now)
	check(t, &l, roots, "a: 33")
	save("44", now) // within one tick of the clock
	check(t, &l, roots, "a: 44")
	must(t, os.RemoveAll(filepath.Dir(path)))
	check(t, &l, roots, "")
}

func TestSafetyProjectLinks(t *testing.T) {
	dir := tree(t, map[string]string{
		"home/secret/SKILL.md":                  md("secret", "private"),
		"project-2/SKILL.md":                    md("sibling", "private"),
		"project/.env":                          "KEY=private",
		"project/tools/ok/SKILL.md":             md("ok", "d"),
		"project/.reins/skills":                 "-> ../../home",
		"project/.agents/skills/dir":            "-> $TOP/home/secret",
		"project/.agents/skills/env/SKILL.md":   "-> ../../../.env",
		"project/.agents/skills/file/SKILL.md":  "-> $TOP/home/secret/SKILL.md",
		"project/.agents/skills/ok":             "-> $TOP/project/tools/ok",
		"project/.agents/skills/prefix-sibling": "-> $TOP/project-2",
	})
	project := filepath.Join(dir, "project")
	var l Library
	l.Scan([]Root{{Dir: filepath.Join(project, ".agents", "skills")}}) // the cache is no way around
	const outside = "skip outside the project"
	skills := check(t, &l, Roots("", "", project, project, nil), "ok: d", outside, outside, "skip another extension", outside, outside)

	// The folder becomes a link after the scan.
	must(t, os.RemoveAll(skills[0].Dir))
	must(t, os.Symlink(filepath.Join(dir, "home", "secret"), skills[0].Dir))
	if text, err := skills[0].Load(); err == nil {
		t.Errorf("Load = %q, want an error", text)
	}
	if text, err := skills[0].ReadFile(fileName); err == nil {
		t.Errorf("ReadFile = %q, want an error", text)
	}
}

func TestRoots(t *testing.T) {
	top := t.TempDir()
	at := func(path string) string { return filepath.Join(top, path) }
	harness := []string{filepath.Join(".x", "skills"), at("home/.x/skills"), filepath.Join(".agents", "skills"), at("home/.agents/skills")}
	users := []Root{{Dir: at("config/skills")}, {Dir: at("home/.agents/skills")}, {Dir: at("home/.x/skills")}}
	in := func(folder, within string) []Root {
		return []Root{{at(folder + "/.reins/skills"), at(within)}, {at(folder + "/.agents/skills"), at(within)}, {at(folder + "/.x/skills"), at(within)}}
	}
	for _, tt := range []struct {
		workspace, project string
		want               []Root
	}{
		{at("p/sub"), at("p"), append(in("p/sub", "p"), in("p", "p")...)},
		{at("other"), at("p"), in("other", "other")},
		{at("p"), "", in("p", "p")},
		{at("home"), at("home"), in("home", "home")[:1]},
		{"", "", nil},
	} {
		got := Roots(at("config"), at("home"), tt.workspace, tt.project, harness)
		if diff := cmp.Diff(append(tt.want, users...), got); diff != "" {
			t.Errorf("Roots in %q (-want +got):\n%s", tt.workspace, diff)
		}
	}
}

func BenchmarkScan(b *testing.B) {
	files := map[string]string{}
	for i := range 100 {
		name := fmt.Sprint("skill-", i)
		files["config/skills/"+name+"/SKILL.md"] = md(name, strings.Repeat("word ", 60)) + strings.Repeat("A step.\n", 500)
	}
	dir := tree(b, files)
	project := filepath.Join(dir, "project")
	roots := Roots(filepath.Join(dir, "config"), dir, project, project, []string{".a", ".b", ".c", dir + "/a", dir + "/b", dir + "/c"})
	var warm Library
	warm.Scan(roots)
	run := func(name string, roots []Root, want int, library func() *Library) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if skills, _ := library().Scan(roots); len(skills) != want {
					b.Fatalf("found %d skills, want %d", len(skills), want)
				}
			}
		})
	}
	run("warm", roots, 100, func() *Library { return &warm })
	run("cold", roots, 100, func() *Library { return new(Library) })
	run("none", Roots(project, project+"2", project, project, []string{".a", ".b", ".c", dir + "/a", dir + "/b", dir + "/c"}), 0, func() *Library { return &warm })
}
