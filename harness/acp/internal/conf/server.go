package conf

import (
	"fmt"
	"regexp"

	"github.com/reins/reins/driver"
)

// Server reads an MCP server's entry, in the form that most agents give one.
func (t Table) Server(name string) driver.MCPServer {
	server := driver.MCPServer{Name: name}
	switch command, url := t.Text("command"), t.Text("url"); {
	case command != "":
		server.Command, server.Env, server.Dir = []string{command}, t.Sub("env").printed(), t.Text("cwd")
		args, _ := t["args"].([]any)
		for _, arg := range args {
			server.Command = append(server.Command, fmt.Sprint(arg))
		}
	case url != "":
		server.URL, server.Headers = url, t.Sub("headers").printed()
	default:
		server.Limit = "it has neither a command nor a URL"
	}
	return server
}

func (t Table) printed() map[string]string {
	if len(t) == 0 {
		return nil
	}
	texts := map[string]string{}
	for name, value := range t {
		texts[name] = fmt.Sprint(value)
	}
	return texts
}

// Bearer has a server over HTTP sent the token in a variable, if one is named.
func Bearer(server *driver.MCPServer, variable string) {
	if variable == "" || server.URL == "" {
		return
	}
	if server.Headers == nil {
		server.Headers = map[string]string{}
	}
	server.Headers["Authorization"] = "Bearer ${" + variable + "}"
}

// Brace returns a text with each $NAME written as ${NAME}, as Reins takes it.
func Brace(text string) string {
	return regexp.MustCompile(`\$(\w+)`).ReplaceAllString(text, "$${$1}")
}

// BraceValues applies [Brace] to each value.
func BraceValues(tables ...map[string]string) {
	for _, table := range tables {
		for name, value := range table {
			table[name] = Brace(value)
		}
	}
}
