package mount

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/search"
	"github.com/reins/reins/internal/shape"
	"github.com/reins/reins/internal/testbed"
)

var realServers = []struct {
	name, pkg, version, script string
	args                       []string
}{
	{"filesystem", "@modelcontextprotocol/server-filesystem", "2026.8.31", "dist/index.js", nil},
	{"memory", "@modelcontextprotocol/server-memory", "2026.8.31", "dist/index.js", nil},
	{"everything", "@modelcontextprotocol/server-everything", "2026.8.31", "dist/index.js", nil},
	{"playwright", "@playwright/mcp", "0.0.86", "cli.js", nil},
	{"chrome", "chrome-devtools-mcp", "1.13.0", "out/Default/gen/src/bin/chrome-devtools-mcp.js", []string{"--no-usage-statistics"}},
	{"notion", "@notionhq/notion-mcp-server", "2.5.2", "bin/cli.mjs", nil},
}

func mountReal(tb testing.TB, bed *testbed.Bed) map[string]*Server {
	tb.Helper()
	testbed.Isolated(tb)
	bed.Setenv("MEMORY_FILE_PATH=" + filepath.Join(bed.Home, "memory.jsonl"))
	servers := map[string]*Server{}
	for _, r := range realServers {
		dir := testbed.Package(tb, driver.Package{Name: r.pkg, Version: r.version, Node: 22})
		command := append([]string{"node", filepath.Join(dir, r.script)}, r.args...)
		servers[r.name] = start(tb, bed, r.name, config.MCP{Command: command, TrustHints: true})
	}
	for _, s := range servers {
		mustList(tb, s)
	}
	// It adds tools once it knows that we have roots.
	testbed.Await(tb, "the server", func() bool {
		return slices.Contains(toolNames(servers["everything"].Listing()), "everything_get_roots_list")
	})
	return servers
}

func docsOf(servers map[string]*Server) []search.Doc {
	var docs []search.Doc
	for _, r := range realServers {
		for _, t := range servers[r.name].Listing().Tools {
			docs = append(docs, search.Doc{Name: t.Name, Description: t.Description, Schema: t.Schema})
		}
	}
	return docs
}

func TestRealServers(t *testing.T) {
	bed := testbed.New(t)
	servers := mountReal(t, bed)
	docs := docsOf(servers)

	t.Run("adapted", func(t *testing.T) {
		for _, doc := range docs {
			if _, err := shape.Compile(doc.Schema); err != nil {
				t.Errorf("%s: %v", doc.Name, err)
			}
			checkName(t, doc.Name)
		}
	})

	t.Run("filesystem", func(t *testing.T) {
		s := servers["filesystem"]
		// It was given no folder, so it can only have this one from our roots.
		testbed.Await(t, "the server", func() bool { return strings.Contains(mustCall(t, s, "list_allowed_directories", `{}`).Text, bed.Dir) })
		mustCall(t, s, "write_file", encode(map[string]string{"path": bed.Path("a.txt"), "content": "héllo"}))
		if got := mustCall(t, s, "read_text_file", encode(map[string]string{"path": bed.Path("a.txt")})); got.Text != "héllo" || bed.ReadFile("a.txt") != "héllo" {
			t.Errorf("read back %q, want héllo", got.Text)
		}
		got := mustCall(t, s, "read_media_file", encode(map[string]string{"path": bed.WriteFile("a.png", "pixels")}))
		if got.Text != "" || len(got.Files) != 1 || string(got.Files[0].Data) != "pixels" {
			t.Errorf("read an image as %+v, want only the file", got)
		}
		_, err := call(t.Context(), s, "read_text_file", encode(map[string]string{"path": filepath.Join(bed.Home, "b")}))
		wantError(t, err, "Access denied")
		if !toolNamed(s, "read_file").ReadOnly || toolNamed(s, "write_file").ReadOnly {
			t.Error("the trusted hints were not followed")
		}
	})

	t.Run("memory", func(t *testing.T) {
		s := servers["memory"]
		mustCall(t, s, "create_entities", `{"entities":[{"name":"Reins","entityType":"tool","observations":["written in Go"]}]}`)
		if got := mustCall(t, s, "search_nodes", `{"query":"Go"}`).Text; strings.Count(got, "Reins") != 1 {
			t.Errorf("found %q, want the entity once", got)
		}
	})

	t.Run("everything", func(t *testing.T) {
		s := servers["everything"]
		if s.Listing().Instructions == "" {
			t.Error("its instructions are missing")
		}
		for _, c := range []struct{ tool, args, want string }{
			{"get_sum", `{"a":17,"b":25}`, "42"},
			{"get_structured_content", `{"location":"Chicago"}`, `"humidity"`},
			{"get_resource_links", `{"count":1}`, "Resource demo://"},
			{"get_roots_list", `{}`, fspath.URL(bed.Dir).String()},
			{"resource_list", `{}`, "Resource template demo://"},
			{"resource_read", `{"uri":"demo://resource/dynamic/text/1"}`, "plaintext resource"},
		} {
			if got := mustCall(t, s, c.tool, c.args).Text; !strings.Contains(got, c.want) {
				t.Errorf("%s = %q, want %q in it", c.tool, got, c.want)
			}
		}
		if files := mustCall(t, s, "get_tiny_image", `{}`).Files; len(files) != 1 || !strings.HasPrefix(string(files[0].Data), "\x89PNG") {
			t.Errorf("got %d files, want one PNG", len(files))
		}
	})

	t.Run("search", func(t *testing.T) {
		for file, want := range map[string]int{"tuning.tsv": 519, "requests.tsv": 100} {
			if got := score(t, docs, file); got < want {
				t.Errorf("%s: a right tool is in the top five for %d requests, want at least %d", file, got, want)
			}
		}
	})
}

// labelled returns each request in a file with the tools that would serve it.
func labelled(tb testing.TB, file string) (requests []string, tools [][]string) {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if request, names, ok := strings.Cut(line, "\t"); ok {
			requests, tools = append(requests, request), append(tools, strings.Fields(names))
		}
	}
	return requests, tools
}

// score counts the requests that have a right tool in the top five.
func score(t *testing.T, docs []search.Doc, file string) (hits int) {
	t.Helper()
	index, first := search.New(docs), 0
	requests, tools := labelled(t, file)
	for i, request := range requests {
		for _, name := range tools[i] {
			if !slices.ContainsFunc(docs, func(d search.Doc) bool { return d.Name == name }) {
				t.Errorf("%s: there is no tool %s", file, name)
			}
		}
		rank := slices.IndexFunc(index.Find(request, 5), func(doc int) bool { return slices.Contains(tools[i], docs[doc].Name) })
		if rank >= 0 {
			hits++
		}
		if rank == 0 {
			first++
		}
	}
	t.Logf("%s over %d tools: of %d, %d in the top five and %d first", file, len(docs), len(requests), hits, first)
	return hits
}

// BenchmarkSearch repeats the real tools under other names until there are 1,000.
func BenchmarkSearch(b *testing.B) {
	docs := docsOf(mountReal(b, testbed.New(b)))
	for i := 0; len(docs) < 1000; i++ {
		doc := docs[i]
		doc.Name = fmt.Sprint(doc.Name, "_", i)
		docs = append(docs, doc)
	}
	b.Run("New", func(b *testing.B) {
		for b.Loop() {
			search.New(docs)
		}
	})
	b.Run("Find", func(b *testing.B) {
		index := search.New(docs)
		requests, _ := labelled(b, "requests.tsv")
		for i := 0; b.Loop(); i++ {
			index.Find(requests[i%len(requests)], 5)
		}
	})
}
