//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
)

// An mcpServer is one that a client gave to a session.
type mcpServer struct {
	URL     string
	Headers []struct{ Name, Value string }
}

func (a *agent) mount(session string, servers []mcpServer) {
	if len(servers) > 0 {
		a.servers.Store(session, servers[0])
	}
}

// call opens an MCP session for one call, and never closes it, as is common.
func call(t *turn, args string) error {
	name, input, _ := strings.Cut(args, " ")
	if !json.Valid([]byte(input)) {
		return errors.New("usage: call TOOL JSON")
	}
	mounted, ok := t.servers.Load(t.session)
	if !ok {
		return errors.New("the session has no MCP server; start loadagent with -mcp")
	}
	var session, response string
	for _, m := range []object{
		{"id": 1, "method": "initialize", "params": object{
			"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "loadagent", "version": "1"},
		}},
		{"method": "notifications/initialized"},
		{"id": 2, "method": "tools/call", "params": object{"name": name, "arguments": json.RawMessage(input)}},
	} {
		var err error
		if response, err = mounted.(mcpServer).post(t.ctx, session, m); t.ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		if session == "" {
			session = regexp.MustCompile(`(?i)Mcp-Session-Id: .*\n`).FindString(response)
		}
	}
	return t.sayResult(response)
}

func calls(t *turn, args string) error {
	count, args, _ := strings.Cut(args, " ")
	v, ok := counts(count, 1)
	if !ok {
		return errors.New("usage: calls N TOOL JSON")
	}
	for range v[0] {
		if err := call(t, args); err != nil {
			return err
		}
	}
	return nil
}

// sayResult says the text in the response to a call, which ends with its result.
func (t *turn) sayResult(response string) error {
	var m struct {
		Result struct {
			IsError bool
			Content []struct{ Text string }
		}
	}
	last := response[max(0, strings.LastIndex(response, `{"jsonrpc"`)):]
	if json.Unmarshal([]byte(last), &m) != nil || m.Result.IsError || len(m.Result.Content) == 0 {
		return fmt.Errorf("the call failed: %s", last)
	}
	t.say(m.Result.Content[0].Text)
	return nil
}

// post returns a whole response. It does without net/http, whose start-up would be
// part of every figure that is measured on this agent.
func (s mcpServer) post(ctx context.Context, headers string, m object) (string, error) {
	host, path, _ := strings.Cut(strings.TrimPrefix(s.URL, "http://"), "/")
	conn, err := net.Dial("tcp", host)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for _, h := range s.Headers {
		headers += h.Name + ": " + h.Value + "\r\n"
	}
	m["jsonrpc"] = "2.0"
	body := encode(m)
	if _, err := fmt.Fprintf(conn, "POST /%s HTTP/1.0\r\nHost: %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n%s\r\n%s", path, host, len(body), headers, body); err != nil {
		return "", err
	}
	response, err := io.ReadAll(conn)
	return string(response), err
}
