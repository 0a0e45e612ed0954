package testbed

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// PlantSessions writes sessions of the workspace into the home, in the format of
// "claude", "codex", "gemini", "opencode" or "pi", and returns their ids. A turn is
// a prompt, a command and an answer, and takes about 10 kB.
func (b *Bed) PlantSessions(harness string, sessions, turns int) (ids []string) {
	b.t.Helper()
	for i := range sessions {
		ids = append(ids, fmt.Sprintf("%08x-0000-4000-8000-000000000000", i+1))
	}
	format, ok := formats[harness]
	if !ok {
		b.t.Fatalf("testbed: no format is known for %s", harness)
	}
	if format.path == "" {
		b.plantRows(ids, turns)
		return ids
	}
	flat := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(b.Dir, "-")
	if marker, needed := markers[harness]; needed {
		b.WriteFile(filepath.Join(b.Home, marker), b.Dir)
	}
	for _, id := range ids {
		name := strings.NewReplacer("$ID", id, "$SHORT", id[:8], "$FLAT", flat).Replace(format.path)
		f, err := os.Create(b.WriteFile(filepath.Join(b.Home, name), ""))
		must(b.t, err)
		out := bufio.NewWriter(f) // which keeps its first error
		_, _ = out.WriteString(b.fill(format.head, id, 0))
		for turn := range turns {
			_, _ = out.WriteString(b.fill(format.turn, id, turn+1))
		}
		must(b.t, out.Flush())
		must(b.t, f.Close())
	}
	return ids
}

var planted = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// fill writes out a format. $N is the start of the ids of a turn's rows, and $P of
// those before.
func (b *Bed) fill(format, id string, turn int) string {
	dir, _ := json.Marshal(b.Dir) // any string encodes
	at := planted.Add(time.Duration(turn) * time.Second)
	return os.Expand(format, func(name string) string {
		switch name {
		case "ID":
			return id
		case "DIR":
			return string(dir)
		case "N":
			return fmt.Sprintf("%s-%022d-", id[:8], turn)
		case "P":
			return fmt.Sprintf("%s-%022d-", id[:8], turn-1)
		case "TURN":
			return fmt.Sprint(turn)
		case "TIME":
			return at.Format(time.RFC3339)
		case "MS":
			return fmt.Sprint(at.UnixMilli())
		}
		// Any other is a number of lines of text.
		var lines int
		_, _ = fmt.Sscan(name, &lines)
		return strings.Repeat(fmt.Sprintf(`ok  \texample.com/project/package%07d\t0.012s\n`, turn), lines)
	})
}

// markers are the files that say which workspace a folder of sessions is for.
var markers = map[string]string{"gemini": ".gemini/tmp/work/.project_root"}

// formats follow the files of the real harnesses, in what they repeat and in how much
// comes before the first prompt.
var formats = map[string]struct{ path, head, turn string }{
	"claude": {".claude/projects/$FLAT/$ID.jsonl", `{"type":"queue-operation","operation":"dequeue"}
`, `{"parentUuid":"${P}4","cwd":$DIR,"type":"user","message":{"role":"user","content":"question $TURN"},"uuid":"${N}1","timestamp":"$TIME"}
{"parentUuid":"${N}1","cwd":$DIR,"type":"assistant","message":{"id":"${N}m","model":"scripted","content":[{"type":"tool_use","id":"${N}c","name":"Bash","input":{"command":"make test"}}]},"uuid":"${N}2","timestamp":"$TIME"}
{"parentUuid":"${N}2","cwd":$DIR,"type":"user","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"${N}c","content":"${88}"}]},"toolUseResult":{"stdout":"${88}"},"uuid":"${N}3","timestamp":"$TIME"}
{"parentUuid":"${N}3","cwd":$DIR,"type":"assistant","message":{"id":"${N}n","model":"scripted","content":[{"type":"text","text":"answer $TURN"}]},"uuid":"${N}4","timestamp":"$TIME"}
`},
	"codex": {".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-$ID.jsonl", `{"type":"session_meta","payload":{"id":"$ID","cwd":$DIR,"source":"cli","base_instructions":{"text":"${400}"},"history_mode":"paginated"}}
{"type":"response_item","payload":{"type":"message","role":"developer","content":[{"type":"input_text","text":"${1000}"}]}}
`, `{"timestamp":"$TIME","type":"turn_context","payload":{"model":"scripted"}}
{"timestamp":"$TIME","type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"question $TURN"}]}}
{"timestamp":"$TIME","type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","id":"${N}1","content":[{"type":"text","text":"question $TURN"}]}}}
{"timestamp":"$TIME","type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"make test\"}","call_id":"${N}c"}}
{"timestamp":"$TIME","type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"${N}c","command":["/bin/bash","-lc","make test"],"status":"completed","aggregated_output":"${88}","exit_code":0}}}
{"timestamp":"$TIME","type":"response_item","payload":{"type":"function_call_output","call_id":"${N}c","output":"${88}"}}
{"timestamp":"$TIME","type":"event_msg","payload":{"type":"item_completed","item":{"type":"AgentMessage","id":"${N}4","content":[{"type":"Text","text":"answer $TURN"}]}}}
`},
	"gemini": {".gemini/tmp/work/chats/session-2026-01-01T00-00-$SHORT.jsonl", `{"sessionId":"$ID","kind":"main"}
{"id":"context","type":"user","content":[{"text":"<session_context>${100}"}]}
`, `{"id":"${N}1","timestamp":"$TIME","type":"user","content":[{"text":"question $TURN"}]}
{"id":"${N}2","timestamp":"$TIME","type":"gemini","content":"","model":"scripted"}
{"id":"${N}2","timestamp":"$TIME","type":"gemini","content":"","model":"scripted","toolCalls":[{"id":"${N}c","name":"run_shell_command","args":{"command":"make test"},"status":"success","result":[{"functionResponse":{"response":{"output":"Output: ${60}"}}}],"resultDisplay":"${60}"}]}
{"id":"${N}3","timestamp":"$TIME","type":"user","content":[{"functionResponse":{"response":{"output":"Output: ${60}"}}}]}
{"id":"${N}4","timestamp":"$TIME","type":"gemini","content":"answer $TURN","model":"scripted"}
`},
	"opencode": {}, // rows of a database
	"pi": {".pi/agent/sessions/-$FLAT--/2026-01-01T00-00-00-000Z_$ID.jsonl", `{"type":"session","id":"$ID","cwd":$DIR}
{"type":"message","id":"${N}4","message":{"role":"system","content":"${110}"}}
`, `{"type":"message","id":"${N}1","parentId":"${P}4","timestamp":"$TIME","message":{"role":"user","content":[{"type":"text","text":"question $TURN"}]}}
{"type":"message","id":"${N}2","parentId":"${N}1","timestamp":"$TIME","message":{"role":"assistant","model":"scripted","content":[{"type":"toolCall","id":"${N}c","name":"bash","arguments":{"command":"make test"}}]}}
{"type":"message","id":"${N}3","parentId":"${N}2","timestamp":"$TIME","message":{"role":"toolResult","toolCallId":"${N}c","content":[{"type":"text","text":"${180}"}]}}
{"type":"message","id":"${N}4","parentId":"${N}3","timestamp":"$TIME","message":{"role":"assistant","model":"scripted","content":[{"type":"text","text":"answer $TURN"}]}}
`},
}

// plantRows needs the "sqlite" driver, which the caller's package has if it reads them.
func (b *Bed) plantRows(ids []string, turns int) {
	db, err := sql.Open("sqlite", b.WriteFile(filepath.Join(b.Home, ".local/share/opencode/opencode.db"), ""))
	must(b.t, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	exec := func(query string, args ...any) {
		_, err := db.ExecContext(b.t.Context(), query, args...)
		must(b.t, err)
	}
	exec(`CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, revert, time_updated);
		CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data);
		CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data);
		CREATE INDEX message_order ON message (session_id, time_created, id);
		CREATE INDEX part_order ON part (message_id, id);
		BEGIN`)
	for _, id := range ids {
		exec(`INSERT INTO session VALUES (?, NULL, ?, 'New session - 2026', NULL, ?)`, id, b.Dir, planted.UnixMilli())
		for turn := range turns {
			exec(b.fill(`INSERT INTO message VALUES
				('${N}1', '$ID', $MS, '{"role":"user","time":{"created":$MS}}'),
				('${N}2', '$ID', $MS, '{"role":"assistant","modelID":"scripted","time":{"created":$MS,"completed":$MS}}');
			INSERT INTO part VALUES
				('${N}1', '${N}1', '{"type":"text","text":"question $TURN"}'),
				('${N}2', '${N}2', '{"type":"tool","tool":"bash","callID":"${N}c","state":{"status":"completed","input":{"command":"make test"},"output":"${88}","metadata":{"output":"${88}","exit":0}}}'),
				('${N}3', '${N}2', '{"type":"text","text":"answer $TURN"}')`, id, turn+1))
		}
	}
	exec(`COMMIT; PRAGMA journal_mode = WAL`)
}
