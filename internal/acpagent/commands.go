package acpagent

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/cli/render"
)

const commandCompact = "compact"

// A command is a slash command.
type command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Input       hint   `json:"input,omitzero"`
}

type hint struct {
	Text string `json:"hint"`
}

// ownCommands do what the pickers do, for an editor that has none.
var ownCommands = []command{
	{optionHarness, "Move the conversation to another harness, or list them", hint{"name"}},
	{optionModel, "Choose the model, or list them", hint{"name"}},
	{optionEffort, "Choose how hard the model reasons", hint{"level"}},
	{optionPermission, "Choose what may happen without asking", hint{"ask, auto, no-shell or readonly"}},
	{optionMode, "Choose the kind of work", hint{"agent, plan or answer"}},
	{commandCompact, "Shorten what the harness remembers", hint{}},
}

// commands returns ours, and then those of the harness's that they do not hide.
func commands(theirs []driver.SlashCommand) []command {
	all := slices.Clone(ownCommands)
	for _, c := range theirs {
		if !hasCommand(all, c.Name) {
			all = append(all, command{c.Name, c.Description, hint{c.Hint}})
		}
	}
	return all
}

func hasCommand(all []command, name string) bool {
	return slices.ContainsFunc(all, func(c command) bool { return c.Name == name })
}

// ownCommand splits a prompt that begins with a command of ours.
func ownCommand(text string) (name string, args []string, ok bool) {
	rest, slashed := strings.CutPrefix(strings.TrimSpace(text), "/")
	if !slashed {
		return "", nil, false
	}
	words := strings.Fields(rest)
	if len(words) == 0 || !hasCommand(ownCommands, words[0]) {
		return "", nil, false
	}
	return words[0], words[1:], true
}

// obey carries out a command of ours. Its answer is not part of the conversation,
// so it is not logged.
func (s *session) obey(ctx context.Context, name string, args []string) (any, error) {
	var answer string
	var err error
	switch {
	case name == commandCompact && len(args) == 0:
		return s.take(ctx, func(ctx context.Context) (*reins.Run, error) { return s.Compact(ctx, s.agent.Run) })
	case name == commandCompact:
		err = invalid("/%s takes nothing after it", name)
	case len(args) > 1:
		err = invalid("/%s takes one word; send the rest as a prompt of its own", name)
	case len(args) == 1:
		answer, err = s.chooseAloud(ctx, name, args[0])
	default:
		answer, err = s.listChoices(ctx, name)
	}
	if err == nil {
		err = s.publish(ctx)
	}
	if ctx.Err() != nil {
		return object{"stopReason": stopCancelled}, nil
	} else if err != nil {
		return nil, err
	}
	s.agent.update(s.ID(), "agent_message_chunk", object{"messageId": rand.Text(), "content": text(answer)})
	return object{"stopReason": stopEndTurn}, nil
}

func (s *session) chooseAloud(ctx context.Context, id, value string) (string, error) {
	if err := s.choose(ctx, id, value); err != nil {
		return "", err
	}
	answer := fmt.Sprintf("The %s is now %s.", id, render.Code(value))
	if problem := trouble(s.agent.catalog.status(value)); id == optionHarness && problem != "" {
		answer += " It was not ready when last checked: " + problem
	}
	return answer, nil
}

func (s *session) listChoices(ctx context.Context, id string) (string, error) {
	if id == optionModel || id == optionEffort {
		if err := s.awaitModels(ctx); err != nil {
			return "", err
		}
	}
	options, err := s.options(ctx)
	i := slices.IndexFunc(options, func(o option) bool { return o.ID == id })
	if i < 0 {
		return "This model lists no levels of effort.", err
	}
	var list strings.Builder
	fmt.Fprintf(&list, "The %s is %s. Choose with `/%[1]s NAME`:\n", id, render.Code(options[i].Current))
	for _, c := range options[i].Choices {
		list.WriteString("\n- " + render.Code(c.Value))
		if c.Name != c.Value {
			list.WriteString(" " + c.Name)
		}
		if c.Description != "" {
			list.WriteString(": " + c.Description)
		}
	}
	return list.String(), nil
}

func (s *session) awaitModels(ctx context.Context) error {
	info, err := s.Info(ctx)
	if err == nil {
		_, err = s.agent.Cast(ctx, info.Settings.Harness)
	}
	if err != nil {
		return err
	}
	select {
	case <-s.agent.catalog.models(info.Settings.Harness).done:
		return s.agent.catalog.models(info.Settings.Harness).err
	case <-ctx.Done():
		return ctx.Err()
	}
}
