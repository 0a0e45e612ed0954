package reins_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
)

// A first program: one prompt, in the current folder, on the default harness.
func Example() {
	ctx := context.Background()
	rt, err := reins.Open(ctx, reins.Options{Drivers: harness.All()})
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()
	s, err := rt.NewSession(ctx, reins.SessionOptions{})
	if err != nil {
		log.Panic(err)
	}
	result, err := s.Do(ctx, reins.Prompt{Text: "Say hello."})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(result.Text)
	// Output: Hello.
}

func ExampleRun_Events() {
	ctx := context.Background()
	rt, s := open(ctx)
	defer rt.Close()

	run, err := s.Submit(ctx, reins.Prompt{Text: "Say hello."})
	if err != nil {
		log.Panic(err)
	}
	for e, err := range run.Events(ctx) {
		if err != nil {
			log.Panic(err)
		}
		if delta, ok := e.Data.(event.MessageDelta); ok {
			fmt.Print(delta.Text)
		}
	}
	if _, err := run.Result(ctx); err != nil { // it failed, or was cancelled
		log.Panic(err)
	}
	// Output: Hello.
}

func ExampleTyped() {
	ctx := context.Background()
	rt, s := open(ctx)
	defer rt.Close()

	type review struct {
		Approved bool `json:"approved" jsonschema:"whether the change can be merged"`
	}
	got, err := reins.Typed[review](ctx, s, reins.Prompt{
		Text:     "Review the last commit.",
		Settings: reins.Settings{Allow: []string{"shell:git show*"}},
	})
	fmt.Println(got.Approved, err)
	// Output: true <nil>
}

func open(ctx context.Context) (*reins.Runtime, *reins.Session) {
	rt, err := reins.Open(ctx, reins.Options{Drivers: harness.All()})
	if err != nil {
		log.Fatal(err)
	}
	s, err := rt.NewSession(ctx, reins.SessionOptions{})
	if err != nil {
		log.Fatal(err)
	}
	return rt, s
}
