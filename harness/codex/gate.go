package codex

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

const (
	gateServer = "reins_gate"
	loopback   = "127.0.0.1"
	// patience is how many seconds a person may take to decide: a year.
	patience = 365 * 24 * 60 * 60
)

// gateOverrides declare the hook. With onFailure, a gate that is gone, late or
// unintelligible blocks the call.
func gateOverrides() []string {
	const input = `{id="${tool_use_id}",turn="${turn_id}",name="${tool_name}",input="${tool_input}",dir="${cwd}"}`
	return []string{
		"features.hooks=true",
		fmt.Sprintf(`hooks.PreToolUse=[{hooks=[{type="mcp_tool",server=%q,tool="check",input=%s,timeout=%d,onFailure="block"}]}]`,
			gateServer, input, patience),
	}
}

// A call is a tool call as the hook reports it.
type call struct {
	ID     string   `json:"id"`
	Turn   string   `json:"turn"`
	Name   string   `json:"name"`
	Input  wire.Raw `json:"input"`
	Dir    string   `json:"dir"`
	Thread string   `json:"-"`
}

// A gate is as much of an MCP server as the hook needs. It lists no tools, so
// the model cannot call it.
type gate struct {
	bearer string
	check  func(context.Context, call) driver.Verdict
}

// serveGate listens until scope closes, and returns the entry for mcp_servers.
func serveGate(scope *driver.Scope, check func(context.Context, call) driver.Verdict) (table, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, fmt.Errorf("opening the permission gate: %w", err)
	}
	g := gate{"Bearer " + rand.Text(), check}
	server := &http.Server{Handler: g}
	go func() { _ = server.Serve(listener) }() // once it stops, every call is blocked
	scope.Defer(func(context.Context) error { return server.Close() })
	return table{
		"url":              "http://" + listener.Addr().String(),
		"http_headers":     table{"Authorization": g.bearer},
		"required":         true,
		"tool_timeout_sec": patience,
	}, nil
}

func (g gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(g.bearer)) != 1 {
		http.Error(w, "wrong token", http.StatusForbidden)
		return
	}
	if r.Method != http.MethodPost {
		http.Error(w, "only POST", http.StatusMethodNotAllowed)
		return
	}
	var request wire.Message
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxLine))
	if err == nil {
		err = wire.Unmarshal(body, &request)
	}
	if err == nil && request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if err == nil {
		body, err = g.answer(r.Context(), request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // a hook that gets no answer blocks the call
}

func (g gate) answer(ctx context.Context, request wire.Message) ([]byte, error) {
	response := table{"jsonrpc": "2.0", "id": request.ID}
	switch request.Method {
	case "initialize":
		response["result"] = table{
			"protocolVersion": "2025-06-18",
			"capabilities":    table{"tools": table{}},
			"serverInfo":      table{"name": gateServer, "version": "1"},
		}
	case "tools/list":
		response["result"] = table{"tools": []table{}}
	case "tools/call":
		var params struct {
			Call call `json:"arguments"`
			Meta struct {
				Thread string `json:"threadId"`
			} `json:"_meta"`
		}
		if err := wire.Unmarshal(request.Params, &params); err != nil {
			return nil, err
		}
		params.Call.Thread = params.Meta.Thread
		response["result"] = table{"content": []table{{"type": "text", "text": hookOutput(g.check(ctx, params.Call))}}}
	default:
		response["error"] = wire.RPCError{Code: wire.MethodNotFound, Message: "method not found"}
	}
	return wire.Marshal(response)
}

// hookOutput has no objection or denies. It never allows, which leaves the
// user's own hooks and rules their say.
func hookOutput(v driver.Verdict) string {
	if v.Allow {
		return "{}"
	}
	return `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny",` +
		`"permissionDecisionReason":` + quote(v.Reason) + `}}`
}
