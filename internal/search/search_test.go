package search

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var docs = []Doc{
	{Name: "ticket_close", Description: "Close a ticket."},
	{Name: "ticket_close_all", Description: "Closes every ticket: ticket close, ticket close, ticket close."},
	{Name: "parseHTMLPage", Description: "Turns markup into a tree."},
	{Name: "release-notes", Description: "Summarizing the merged changes."},
	{Name: "cv_fr", Description: "Créer un résumé."},
	{Name: "map_de", Description: "Straßen und Plätze."},
	{Name: "weather_zh", Description: "查询城市的天气预报"},
	{Name: "mail_ja", Description: "メールを送信します。猫"},
	{Name: "cal_ko", Description: "일정을 추가합니다"},
	{Name: "disk_ru", Description: "Удаляет файлы с диска"},
	{Name: "word_el", Description: "Μετάφραση λέξεων"},
	{Name: "book_ar", Description: "كِتَاب جديد"},
	{Name: "book_hi", Description: "किताब खोजें"},
	{Name: "news_th", Description: "ค้นหาข่าววันนี้"},
	{Name: "web_eval", Description: "Runs JavaScript in the configuration panel."},
	{Name: "auth_login", Description: "Authenticates."},
	{Name: "dir_delete", Description: "Deletes a directory."},
	{Name: "ship_parcel", Description: "Ships it.", Schema: json.RawMessage(`{"type":"object",
		"properties":{"postCode":{"description":"Where the courier goes"},"tier":{"anyOf":[{"enum":["overnight",3]}]}},
		"$defs":{"unrelated":{"description":"zebra"}}}`)},
	{Name: "courier_book", Description: "Books one.", Schema: json.RawMessage(`not JSON`)},
}

func find(x *Index, query string, n int) []string {
	var names []string
	for _, i := range x.Find(query, n) {
		names = append(names, docs[i].Name)
	}
	return names
}

func TestBestMatch(t *testing.T) {
	x := New(docs)
	var finding sync.WaitGroup
	for query, want := range map[string]string{
		"ticket_close": "ticket_close", " Ticket-Close ": "ticket_close", "close all tickets": "ticket_close_all",
		"html": "parseHTMLPage", "parse_html_page": "parseHTMLPage", "ReleaseNotes": "release-notes",
		"summarize a change": "release-notes", "javascript": "web_eval", "config": "web_eval",
		"log in": "auth_login", "remove folder": "dir_delete",
		"RESUME": "cv_fr", "re\u0301sume\u0301": "cv_fr", "ＲＥＳＵＭＥ": "cv_fr", "strassen": "map_de",
		"明天天气怎么样": "weather_zh", "メール送信": "mail_ja", "ﾒｰﾙ": "mail_ja", "猫の写真": "mail_ja", "일정": "cal_ko",
		"ФАЙЛ": "disk_ru", "файла": "disk_ru", "ΜΕΤΑΦΡΑΣΗ": "word_el", "كتاب": "book_ar", "किताब": "book_hi", "ข่าว": "news_th",
		"post code": "ship_parcel", "overnight": "ship_parcel", "courier": "courier_book",
	} {
		finding.Go(func() {
			if got := find(x, query, 1); !slices.Equal(got, []string{want}) {
				t.Errorf("Find(%q) = %v, want %s", query, got, want)
			}
		})
	}
	finding.Wait()
}

func TestPlainRequests(t *testing.T) {
	var tools []Doc
	for name := range strings.FieldsSeq(`code_create_issue code_get_issue code_update_issue code_delete_branch
		code_list_branches code_list_pull_requests code_merge_pull_request chat_send_message chat_list_channels
		chat_add_reaction chat_get_user cal_create_event cal_update_event cal_delete_event cal_list_events
		ops_restart_instance ops_list_buckets disk_create_directory disk_create_file disk_read_file`) {
		tools = append(tools, Doc{Name: name})
	}
	x := New(tools)
	for query, want := range map[string]string{
		"make a bug ticket": "code_create_issue", "get rid of that branch": "code_delete_branch",
		"which branches exist": "code_list_branches", "show my PRs": "code_list_pull_requests",
		"DM the team": "chat_send_message", "postpone the meeting": "cal_update_event",
		"book an appointment": "cal_create_event", "reboot the VM": "ops_restart_instance",
		"mkdir": "disk_create_directory", "what is in notes.txt": "disk_read_file",
	} {
		if got := x.Find(query, 1); len(got) != 1 || tools[got[0]].Name != want {
			t.Errorf("Find(%q) = %v, want the position of %s", query, got, want)
		}
	}
}

func TestBoilerplateIsLeftOut(t *testing.T) {
	tool := func(description string) Doc { return Doc{Name: "tool", Description: description} }
	x := New([]Doc{
		tool("Mows.\r\n429: Rate limited"), tool("Rakes. 429: Rate limited."), tool("Digs.\n429: Rate limited"),
		// One server that is mounted three times has no boilerplate for that.
		tool("Sows. Needs rain."), tool("Sows. Needs rain."), tool("Sows. Needs rain."),
	})
	for query, want := range map[string][]int{"rate limit": nil, "rake": {1}, "rain": {3, 4, 5}} {
		if got := x.Find(query, 5); !slices.Equal(got, want) {
			t.Errorf("Find(%q) = %v, want %v", query, got, want)
		}
	}
}

func TestThesaurusPhrases(t *testing.T) {
	for line := range strings.Lines(thesaurus) {
		line, _, _ = strings.Cut(line, "#")
		if meanings := line[strings.Index(line, ">")+1:]; strings.ContainsAny(meanings, "->") {
			t.Errorf("%q: a phrase stands only before a single >", line)
		}
	}
	for entry := range synonyms() {
		if strings.Count(entry, "-") >= maxPhrase {
			t.Errorf("%q has over %d words, so it never matches", entry, maxPhrase)
		}
	}
}

func TestOnlyRealMatches(t *testing.T) {
	x := New(docs)
	for _, query := range []string{"", " ", "?*", "the a into", "what would I like", "zebra", "object", "quantum giraffe", "文章", "कुतुब"} {
		if got := find(x, query, 5); got != nil {
			t.Errorf("Find(%q) = %v, want nothing", query, got)
		}
	}
	if got := New(nil).Find("ticket", 5); len(got) > 0 {
		t.Errorf("an empty index found %v", got)
	}
}

func TestWords(t *testing.T) {
	for text, want := range map[string][]string{
		"API-post-search": {"api", "post", "search"}, "getHTTPStatus": {"get", "http", "status"}, "listURLs": {"list", "urls"},
		"s3.putObjectV2": {"s3", "put", "object", "v2"}, "Łódź İzmir": {"lodz", "izmir"}, "读取file": {"读取", "file"}, "__": nil,
	} {
		if diff := cmp.Diff(want, Words(text)); diff != "" {
			t.Errorf("Words(%q) (-want +got):\n%s", text, diff)
		}
	}
}

func TestAnyNameFindsItself(t *testing.T) {
	pieces := []string{"ticket", "Close", "the", "_", " ", "'", "é", "\u0301", "ー", "天", "น้", "İ", "😀", "\xff", "1"}
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var inner []byte
		for range rng.IntN(6) {
			inner = append(inner, pieces[rng.IntN(len(pieces))]...)
		}
		name := "<" + string(inner) + ">"
		n := rng.IntN(5) - 1
		got := New(append(slices.Clone(docs), Doc{Name: name})).Find(name, n)
		if len(got) > max(n, 0) || n > 0 && slices.Index(got, len(docs)) != 0 {
			t.Errorf("Find(%q, %d) = %v, want %d first", name, n, got, len(docs))
		}
	}
}
