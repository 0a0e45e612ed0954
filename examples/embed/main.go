// Embed answers a question about a shop's stock. It shows the two things that a
// program can add to Reins: a tool, and the driver of an agent.
//
//	go run .                                     # on a scripted model
//	go run . -url URL -model NAME "Any kettles?" # on a real one, with its key in MODEL_KEY
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
	"github.com/reins/reins/tool"

	"example.com/embed/pocket"
)

func main() {
	if err := start(); err != nil {
		log.Fatal(err)
	}
}

func start() error {
	var agent reins.Harness
	flag.StringVar(&agent.Endpoint.URL, "url", "", "a service that speaks Chat Completions")
	flag.StringVar(&agent.Model, "model", "", "its model")
	flag.Parse()
	if os.Getenv("MODEL_KEY") != "" {
		agent.Endpoint.APIKeyEnv = "MODEL_KEY"
	}
	question := strings.Join(flag.Args(), " ")
	if agent.Endpoint.URL == "" {
		model := reinstest.NewServer()
		defer model.Close()
		agent.Endpoint.URL, question = model.URL, rehearsed
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return ask(ctx, os.Stdout, agent, question)
}

// rehearsed is a question that the scripted model can follow.
const rehearsed = `call stock_count {"item": "kettle"}`

// ask puts one question to the agent, and writes what it does and says to out.
func ask(ctx context.Context, out io.Writer, agent reins.Harness, question string) (err error) {
	// A home of its own keeps this program out of the user's config and sessions.
	home, err := os.MkdirTemp("", "embed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	rt, err := reins.Open(ctx, reins.Options{
		Home:      home,
		Database:  reins.NoDatabase,
		Drivers:   []driver.Driver{pocket.Driver{}},
		Harnesses: map[string]reins.Harness{pocket.Name: agent},
		Tools:     []tool.Tool{stock{"kettle": 3, "teapot": 0}.tool()},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rt.Close()) }()

	session, err := rt.NewSession(ctx, reins.SessionOptions{})
	if err != nil {
		return err
	}
	run, err := session.Submit(ctx, reins.Prompt{Text: question})
	if err != nil {
		return err
	}
	for e, err := range run.Events(ctx) {
		if err != nil {
			return err
		}
		switch data := e.Data.(type) {
		case event.ToolStarted:
			fmt.Fprintf(out, "• %s %s\n", data.Name, data.Input)
		case event.MessageCompleted:
			fmt.Fprintln(out, data.Text)
		}
	}
	_, err = run.Result(ctx)
	return err
}
