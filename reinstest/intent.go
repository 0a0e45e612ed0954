package reinstest

import (
	"slices"
	"strings"
)

// An intent is something the model wants done. Given a request, it knows the
// call that does it on that harness.
type intent func(*request) call

// The names that harnesses give to the path of a file.
func pathParam(t tool) string {
	return t.param("file_path", "filePath", "path", "absolute_path", "target_file")
}

func shell(command string) intent {
	return func(r *request) call {
		kind := toolKind{"Bash", "exec_command", "bash", "run_shell_command", []string{"shell_command", "run_terminal_command"}}
		if r.API == apiChat { // elsewhere, exec runs JavaScript
			kind.others = append(kind.others, "exec")
		}
		t := r.pick(kind)
		if t.name == "exec_command" {
			// The longest that Codex waits before it leaves a command running.
			return t.call(object{"cmd": command, "yield_time_ms": 30_000})
		}
		args := object{"command": command}
		if slices.Contains(parseSchema(t.schema).Required, "description") {
			args["description"] = "Run a scripted command"
		}
		return t.call(args)
	}
}

func writeFile(path, content string) intent {
	return func(r *request) call {
		t := r.pick(toolKind{"Write", "apply_patch", "write", "write_file", []string{"create"}})
		if t.name == "apply_patch" {
			return patch(t, "*** Add File: "+path+"\n"+prefixLines("+", content))
		}
		return t.call(object{pathParam(t): path, t.param("content", "file_text"): content})
	}
}

func editFile(path, before, after string) intent {
	return func(r *request) call {
		t := r.pick(toolKind{"Edit", "apply_patch", "edit", "replace", []string{"search_replace"}})
		args := object{pathParam(t): path}
		switch {
		case t.name == "apply_patch":
			return patch(t, "*** Update File: "+path+"\n@@\n"+prefixLines("-", before)+prefixLines("+", after))
		case t.takes("edits"):
			args["edits"] = []object{{"oldText": before, "newText": after}}
		default:
			args[t.param("old_string", "oldString", "old_str")] = before
			args[t.param("new_string", "newString", "new_str")] = after
		}
		if t.takes("instruction") {
			args["instruction"] = "Make a scripted edit"
		}
		return t.call(args)
	}
}

func patch(t tool, hunk string) call {
	text := "*** Begin Patch\n" + hunk + "*** End Patch\n"
	if t.freeform {
		return t.call(text)
	}
	return t.call(object{t.param("input", "patchText"): text})
}

func prefixLines(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}

func readFile(path string) intent {
	return func(r *request) call {
		t := r.pick(toolKind{"Read", "", "read", "read_file", []string{"view"}})
		if t.name == "" {
			return shell("cat " + shellWord(path))(r)
		}
		return t.call(object{pathParam(t): path})
	}
}

func fetch(url string) intent {
	return func(r *request) call {
		t := r.pick(toolKind{"WebFetch", "", "webfetch", "web_fetch", []string{"FetchURL"}})
		switch {
		case t.name == "":
			return shell("curl -sS " + shellWord(url))(r)
		case t.name == "FetchURL":
			return t.call(object{"url": url})
		case t.name == "webfetch":
			return t.call(object{"url": url, "format": "text"})
		case t.name == "web_fetch" && !t.takes("url"):
			return t.call(object{"prompt": "Summarise " + url})
		}
		return t.call(object{"url": url, "prompt": "Summarise the page"})
	}
}

// shellWord quotes s as an operand for a POSIX shell.
func shellWord(s string) string {
	if strings.HasPrefix(s, "-") {
		s = "./" + s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
