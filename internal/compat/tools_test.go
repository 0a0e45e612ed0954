package compat

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/delegate"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/testbed/promise"
)

func TestPromisesOfTools(t *testing.T) {
	tools := side{Set: promise.Set{}, written: true}
	add := func(name string, text []byte) {
		var arguments schema
		check(json.Unmarshal(text, &arguments))
		tools.describe(name, &arguments)
	}
	for _, own := range hub.Own() {
		add("hub "+own.Name, own.Schema)
	}

	near, far := mcp.NewInMemoryTransports()
	go func() { _ = delegate.Serve(t.Context(), nil, far, delegate.Options{}) }() // a list needs no runtime
	client := must(mcp.NewClient(&mcp.Implementation{Name: "compat"}, nil).Connect(t.Context(), near, nil))
	defer client.Close()
	for _, served := range must(client.ListTools(t.Context(), nil)).Tools {
		add("mcp "+served.Name, must(json.Marshal(served.InputSchema)))
	}
	tools.Keep(t, "testdata/tools.txt")
}
