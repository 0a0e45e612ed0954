package spec

import "maps"

var statusType = &valueType{name: "string", choices: []string{string(Completed), string(Failed), string(Skipped)}}

// resultType is what expressions can read of a step that has ended.
func (s *Step) resultType() *valueType {
	common := map[string]*valueType{"ok": booleanType, "state": statusType, "error": stringType}
	fields := maps.Clone(common)
	switch s.Kind {
	case Group:
		steps := make(map[string]*valueType, len(s.Steps))
		for _, inner := range s.Steps {
			steps[inner.ID] = inner.resultType()
		}
		if fields["steps"] = objectOf(steps); s.Loop != nil {
			fields["rounds"] = integerType
		}
	case Command:
		fields["exit_code"], fields["stdout"], fields["stderr"] = integerType, stringType, stringType
		fallthrough
	case Turn:
		fields["dir"] = stringType
		fallthrough
	case Approval, Call:
		fields["text"] = stringType
	default: // a faulty step, about which enough has been said
		return nil
	}
	if s.hasOutput {
		fields["output"] = s.output
	}
	if s.ForEach == nil {
		return objectOf(fields)
	}
	fields["item"] = s.ForEach.gives.item()
	common["items"] = arrayOf(objectOf(fields))
	return objectOf(common)
}

// read returns the part of s that t describes.
func (s Scope) read(t *valueType) map[string]any {
	values := make(map[string]any, len(t.fields))
	for name, field := range t.fields {
		switch name {
		case "inputs":
			values[name] = field.fill(s.Inputs)
		case "steps":
			values[name] = readSteps(s.Steps, field)
		case "previous":
			values[name] = readSteps(s.Previous, field)
		case "round":
			values[name] = s.Round
		case "item":
			values[name] = field.fill(s.Item)
		case "index":
			values[name] = s.Index
		}
	}
	return values
}

func readSteps(results map[string]Result, t *valueType) map[string]any {
	values := make(map[string]any, len(t.fields))
	for id, field := range t.fields {
		values[id] = results[id].read(field)
	}
	return values
}

func (r Result) read(t *valueType) map[string]any {
	if r.Status == "" {
		r.Status = Skipped
	}
	values := map[string]any{
		"ok": r.Status == Completed, "state": string(r.Status), "error": r.Error, "text": r.Text, "dir": r.Dir,
		"exit_code": r.ExitCode, "stdout": r.Stdout, "stderr": r.Stderr, "rounds": r.Rounds,
	}
	maps.DeleteFunc(values, func(name string, _ any) bool { return t.fields[name] == nil })
	for name, field := range t.fields {
		switch name {
		case "output":
			output, _ := decodeJSON(r.Output) // there is none unless the step succeeded
			values[name] = field.fill(output)
		case "item":
			values[name] = field.fill(r.Item)
		case "steps":
			values[name] = readSteps(r.Steps, field)
		case "items":
			items := make([]any, len(r.Items))
			for i, item := range r.Items {
				items[i] = item.read(field.items)
			}
			values[name] = items
		}
	}
	return values
}

// Result evaluates a flow's output, as the result of a step that succeeded.
func (f *Flow) Result(scope Scope) (Result, error) {
	if f.Output == nil {
		return Result{Status: Completed}, nil
	}
	v, err := f.Output.eval(scope)
	if err != nil {
		return Result{}, err
	}
	output, err := encodeJSON(v)
	if err != nil {
		return Result{}, f.Output.at.saying("output: %v", err)
	}
	text, err := asText(v)
	return Result{Status: Completed, Text: text, Output: output}, err
}
