package spec

import (
	"errors"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
)

// explain words the type checker's complaint about a name in the terms of a flow.
func (p place) explain(root ast.Node, err error) error {
	message := brief(err)
	if name, ok := strings.CutPrefix(message, "unknown name "); ok {
		switch {
		case name == "round" || name == "previous":
			return fmt.Errorf("%s is known only in the steps of a loop, and in its until", name)
		case name == "item" || name == "index":
			return fmt.Errorf("%s is known only in a step with for_each, and not in its if", name)
		case p.all[name] != nil:
			return fmt.Errorf("%s; did you mean steps.%s?", message, name)
		case p.names["inputs"].field(name) != nil:
			return fmt.Errorf("%s; did you mean inputs.%s?", message, name)
		}
		return errors.New(message + suggest(name, append(sortedKeys(p.names), "steps")))
	}
	ast.Walk(&root, visitor(func(n ast.Node) {
		of, name, ok := member(n)
		if !ok || message != "unknown field "+name {
			return
		}
		t := natureType(of.Nature())
		if !t.is("object") || t.fields == nil {
			return
		}
		if _, has := t.fields[name]; has {
			return
		}
		_, isResult := t.fields["ok"]
		_, repeats := t.fields["items"]
		switch path := of.String(); {
		case path == "steps":
			message = p.unseen(name)
		case path == "previous":
			message = fmt.Sprintf("the loop has no step %q%s", name, suggest(name, sortedKeys(p.previous)))
		case isResult && repeats:
			message = fmt.Sprintf("%s has for_each, so its results are the list %[1]s.items: write map(%[1]s.items, .%s)", path, name)
		case isResult && name == "output":
			message = path + " has no output: give the step a schema, or read " + path + ".text"
		default:
			message = fmt.Sprintf("%s has no field %q%s", path, name, suggest(name, sortedKeys(t.fields)))
		}
	}))
	return errors.New(message)
}

// unseen says why a step cannot be read from p.
func (p place) unseen(id string) string {
	s := p.all[id]
	if s == nil {
		return fmt.Sprintf("there is no step %q%s", id, suggest(id, sortedKeys(p.all)))
	}
	if g := s.parent; g != nil && p.steps[g.ID] != nil {
		if g.ForEach != nil {
			return fmt.Sprintf("step %s is done for each item of %s: write map(steps.%[2]s.items, .steps.%[1]s)", id, g.ID)
		}
		return fmt.Sprintf("step %s is inside %s: write steps.%[2]s.steps.%[1]s", id, g.ID)
	}
	message := fmt.Sprintf("step %s is not among the needs, so it may not have ended: add it to needs", id)
	if s.parent != nil {
		message += ", or its group " + s.parent.ID + " from outside that"
	}
	if p.previous[id] != nil {
		message += "; previous." + id + " is that of the round before"
	}
	return message
}

// brief leaves out the snippet that Expr draws below its errors.
func brief(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return located.Message
	}
	return err.Error()
}
