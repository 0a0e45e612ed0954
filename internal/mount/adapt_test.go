package mount

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/shape"
	"github.com/reins/reins/tool"
)

func TestNames(t *testing.T) {
	for _, c := range []struct{ server, foreign, want string }{
		{"notion", "API-post-search", "notion_api_post_search"},
		{"GitHub", "github.listPRs", "github_list_prs"},
		{"git", "github_sync", "git_github_sync"},
		{"fetch", "fetch", "fetch_fetch"},
		{"chrome-devtools", "click", "chrome_devtools_click"},
		{"1password", "créer", "mcp_1password_creer"},
		{"everything", "trigger-long-running-operation", "everything_trigger_long_running_ope_cf36"},
	} {
		if got := newNames(c.server).of(c.foreign); got != c.want {
			t.Errorf("%s's %s is named %s, want %s", c.server, c.foreign, got, c.want)
		}
	}
}

func TestAnyNamesAreAdapted(t *testing.T) {
	pieces := []string{"a", "A", "b", "1", "_", "-", " ", "é", "天", "\xff", strings.Repeat("a", 19)}
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		draw := func() (name string) {
			for range rng.IntN(5) {
				name += pieces[rng.IntN(len(pieces))]
			}
			return name
		}
		server, foreign := draw(), make([]string, 30)
		for i := range foreign {
			foreign[i] = draw()
		}
		n, reversed := newNames(server), newNames(server)
		n.assign(foreign)
		slices.Reverse(foreign)
		reversed.assign(foreign)
		if !maps.Equal(n.given, reversed.given) || len(slices.Compact(slices.Sorted(maps.Values(n.given)))) != len(n.given) {
			t.Errorf("seed %d: named %q and then %q, want them unique and alike", seed, n.given, reversed.given)
		}
		for _, given := range n.given {
			if checkName(t, given); !strings.HasPrefix(given, n.area+"_") {
				t.Errorf("seed %d: %s is outside %s", seed, given, n.area)
			}
		}
	}
}

func TestLostNameIsDescribed(t *testing.T) {
	if got := describe(&mcp.Tool{Name: "天气", Title: "Weather"}); got != "Weather\nThe server calls it \"天气\"." {
		t.Errorf("description = %q", got)
	}
}

func TestSchemas(t *testing.T) {
	const object = `{"type":"object"}`
	for foreign, want := range map[string]string{
		`null`: object, `{}`: object, `true`: object, `[]`: object, `"none"`: object, `{"type":["null","object"]}`: object,
		`{"type":"object","properties":null,"required":null}`:   object,
		`{"$schema":"http://json-schema.org/draft-04/schema#"}`: object,
		`"{\"title\":\"<twice>\"}"`:                             `{"title":"<twice>","type":"object"}`,
		`{"anyOf":[{}]}`:                                        `{"anyOf":[{}],"type":"object"}`,
		`{"type":"string"}`:                                     `{"description":"The server describes the arguments as {\"type\":\"string\"}","type":"object"}`,
	} {
		got := objectSchema(decode[any](t, foreign))
		schema, err := shape.Compile(got)
		if err == nil {
			_, err = schema.Extract(`{}`)
		}
		if string(got) != want || err != nil {
			t.Errorf("%s became %s (%v), want %s", foreign, got, err, want)
		}
	}
}

func TestSafetyReadOnlyTakesTheUsersWord(t *testing.T) {
	offered := offer{resources: true, tools: []*mcp.Tool{
		{Name: "getThing"}, {Name: "list-things"}, {Name: "resource_list"},
		{Name: "wipe", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
	}}
	ours := mark("f_resource_list", "resource_list\x00", maxName)
	for want, def := range map[string]config.MCP{
		"":                               {},
		"f_get_thing f_list_things":      {ReadOnly: []string{"getT*", "f_list_*"}},
		ours + " f_resource_read f_wipe": {TrustHints: true},
	} {
		s := &Server{def: def, names: newNames("f")}
		tools := slices.DeleteFunc(s.adapt(offered), func(t tool.Tool) bool { return !t.ReadOnly })
		if got := strings.Join(toolNames(&Listing{Tools: tools}), " "); got != want {
			t.Errorf("under %+v, %q are read-only, want %q", def, got, want)
		}
	}
}

func TestResults(t *testing.T) {
	abc := []byte("abc")
	for reply, want := range map[string]tool.Result{
		`{}`: {},
		`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`:               {Text: "a\nb"},
		`{"structuredContent":{"a":"<b>"}}`:                                                 {Text: `{"a":"<b>"}`},
		`{"content":[{"type":"text","text":"{ \"a\": 1 }"}],"structuredContent":{"a":1}}`:   {Text: `{ "a": 1 }`},
		`{"content":[{"type":"text","text":"[1]"}],"structuredContent":{"result":[1]}}`:     {Text: `[1]`},
		`{"content":[{"type":"text","text":"Found 1"}],"structuredContent":{"ids":[1]}}`:    {Text: "Found 1\n{\"ids\":[1]}"},
		`{"content":[{"type":"resource_link","uri":"x://a","name":"A","mimeType":"t/x"}]}`:  {Text: "Resource x://a (A; t/x)"},
		`{"content":[{"type":"resource","resource":{"uri":"x://a","text":"b"}}]}`:           {Text: "Resource x://a:\nb"},
		`{"content":[{"type":"resource","resource":{"uri":"x:///../a.gz","blob":"YWJj"}}]}`: {Files: []tool.File{{Name: "a.gz", Data: abc}}},
		`{"content":[{"type":"image","mimeType":"image/png","data":"YWJj"},{"type":"audio","mimeType":"audio/wav","data":"YWJj"}]}`: {
			Files: []tool.File{{Name: "file-1.png", MediaType: "image/png", Data: abc}, {Name: "file-2", MediaType: "audio/wav", Data: abc}},
		},
	} {
		got, err := resultOf(decode[*mcp.CallToolResult](t, reply))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: error %v (-want +got):\n%s", reply, err, diff)
		}
	}
	for reply, want := range map[string]string{`{"isError":true}`: "did not say why", `{"isError":true,"content":[{"type":"text","text":"no"}]}`: "no"} {
		_, err := resultOf(decode[*mcp.CallToolResult](t, reply))
		wantError(t, err, want)
	}
}

func TestSame(t *testing.T) {
	t.Setenv("HOME", "/me")
	t.Setenv("USERPROFILE", "/me")
	for _, c := range []struct {
		ours, theirs string
		want         bool
	}{
		{"npx a", "npx a", true}, {"npx a", "npx b", false}, {"npx a", "npx a b", false}, {"/me/a", "~/a", true}, {"", "", false},
		{"https://a.test/mcp", "https://A.test:443/mcp/", true}, {"https://a.test/mcp", "http://a.test/mcp", false},
		{"https://a.test/?team=1", "https://a.test/?team=2", false}, {"https://${A}/", "https://${A}/", true}, {"https://a.test", "npx a", false},
	} {
		split := func(text string) ([]string, string) {
			if strings.Contains(text, "://") {
				return nil, text
			}
			return strings.Fields(text), ""
		}
		var def config.MCP
		var other driver.MCPServer
		def.Command, def.URL = split(c.ours)
		other.Command, other.URL = split(c.theirs)
		if got := Same("", def, other); got != c.want {
			t.Errorf("Same(%q, %q) = %t", c.ours, c.theirs, got)
		}
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
