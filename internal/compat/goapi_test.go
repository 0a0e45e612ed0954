package compat

import (
	"errors"
	"go/ast"
	"go/build"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/internal/testbed/promise"
)

func TestPromisesOfTheGoAPI(t *testing.T) {
	t.Parallel()
	api := goAPI(repository)
	api.Keep(t, "testdata/go.txt")
	for _, line := range foreign(api) {
		t.Errorf("an internal or third-party type is in the public API: %s", line)
	}
}

func TestBreaksOfTheGoAPIAreCaught(t *testing.T) {
	t.Parallel()
	const source = `package reins
		import "` + module + `/internal/seal"
		const Ask Mode = "ask"
		type Mode string
		type Options struct { Dir string ` + "`json:\"dir\"`" + `; base }
		type base struct{ Depth int }
		type Driver interface{ Probe() }
		type Sink interface{ seal.Sink; Emit() }
		func Open(dir string) error
		func (Options) Check()`
	api := func(source string) promise.Set {
		return goAPI(files("a.go", source, "internal/seal/a.go", "package seal; type Sink interface{ sealed() }"))
	}
	for _, c := range []struct{ old, replacement, want string }{
		{"func Open", "func open", "gone: reins.Open"},
		{"Open(dir string", "Open(dir, more string", "gone: reins.Open"},
		{`"ask"`, `"asks"`, "gone: reins.Ask"},
		{"Dir string", "Dir []string", "gone: reins.Options.Dir"},
		{`"dir"`, `"folder"`, "gone: reins.Options.Dir"},
		{"Depth int", "", "gone: reins.Options.Depth"},
		{"(Options) Check", "(*Options) Check", "gone: reins.Options.Check"},
		{"Probe()", "Probe(); Close()", "newly demanded: reins.Driver.Close"},
		{"Probe()", "Probe(); seal.Sink", "gone: reins.Driver may be implemented"},
		{"Emit()", "Emit(); Close()", ""},
		{"Depth int", "Depth, Width int", ""},
		{"Open(dir", "Open(folder", ""},
	} {
		promise.WantBreak(t, api(source), api(edit(t, source, c.old, c.replacement)), c.want)
	}
	if leaks := foreign(api(source + "\nfunc Leak(seal.Sink)\ntype Alias = seal.Sink")); len(leaks) != 2 {
		t.Errorf("internal types found in %q, want two", leaks)
	}
}

// foreign returns the promises that name a type which is not ours to promise.
func foreign(api promise.Set) []string {
	return slices.DeleteFunc(api.Lines(), func(line string) bool {
		return !strings.Contains(line, "internal/") && !strings.Contains(line, "invalid type")
	})
}

func goAPI(tree fs.FS) promise.Set {
	set := token.NewFileSet()
	standard := importer.ForCompiler(set, "gc", func(name string) (io.ReadCloser, error) { return os.Open(compiled()[name]) })
	l := loader{tree, set, standard, map[string]*types.Package{}}
	dirs := map[string]bool{}
	for _, name := range sources(tree) {
		dirs[path.Dir(name)] = !strings.Contains("/"+name, "/internal/")
	}
	api := promise.Set{}
	for dir, public := range dirs {
		if !public {
			continue
		}
		pkg := must(l.Import(path.Join(module, dir)))
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() && pkg.Name() != "main" {
				describe(api, qualify(pkg)+"."+name, object)
			}
		}
	}
	return api
}

func describe(api promise.Set, name string, object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		api.Add("%s const %s", name, spell(o.Type()))
		if o.Val().Kind() == constant.String { // a number is a limit, and may rise
			api.Add("%s = %s", name, o.Val().ExactString())
		}
	case *types.Var:
		api.Add("%s var %s", name, spell(o.Type()))
	case *types.Func:
		api.Add("%s %s", name, spell(o.Type()))
	case *types.TypeName:
		if o.IsAlias() {
			api.Add("%s = %s", name, spell(types.Unalias(o.Type())))
		} else {
			describeType(api, name, o.Type())
		}
	}
}

func describeType(api promise.Set, name string, t types.Type) {
	var implementers string
	switch under := t.Underlying().(type) {
	case *types.Struct:
		api.Add("%s struct", name)
		describeFields(api, name, under)
	case *types.Interface:
		api.Add("%s interface", name)
		if !slices.ContainsFunc(slices.Collect(under.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			implementers = api.Add("%s may be implemented", name)
		}
	default:
		api.Add("%s type %s", name, spell(under))
	}
	onValue := types.NewMethodSet(t)
	for m := range onValue.Methods() {
		if m.Obj().Exported() {
			api.Demand(implementers, "%s.%s %s", name, m.Obj().Name(), spell(m.Type()))
		}
	}
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m.Obj().Exported() && onValue.Lookup(nil, m.Obj().Name()) == nil {
			api.Add("%s.%s pointer %s", name, m.Obj().Name(), spell(m.Type()))
		}
	}
}

func describeFields(api promise.Set, name string, s *types.Struct) {
	for i := range s.NumFields() {
		f := s.Field(i)
		inner, isStruct := f.Type().Underlying().(*types.Struct)
		switch {
		case f.Exported() && f.Embedded():
			api.Add("%s embeds %s", name, spell(f.Type()))
		case f.Exported():
			api.Add("%s.%s %s", name, f.Name(), spell(f.Type()))
			if key, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ","); key != "" {
				api.Add("%s.%s in JSON %q", name, f.Name(), key)
			}
		case f.Embedded() && isStruct:
			describeFields(api, name, inner)
		}
	}
}

func qualify(pkg *types.Package) string {
	if pkg.Path() == module {
		return "reins"
	}
	return strings.TrimPrefix(pkg.Path(), module+"/")
}

// parameterName finds those in a signature, as they are no part of it.
var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

func spell(t types.Type) string {
	return parameterName.ReplaceAllString(types.TypeString(t, qualify), "$1")
}

// compiled has the files of the standard packages that the module uses. The default
// importer would run go for each.
var compiled = sync.OnceValue(func() map[string]string {
	list := func(args ...string) []string {
		return strings.FieldsFunc(string(must(exec.Command("go", append([]string{"list"}, args...)...).Output())), func(r rune) bool { return r == '\n' })
	}
	names := list("-deps", "-f", "{{if .Standard}}{{.ImportPath}}{{end}}", module+"/cmd/reins")
	files := map[string]string{}
	for _, line := range list(append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, names...)...) {
		name, file, _ := strings.Cut(line, " ")
		files[name] = file
	}
	return files
})

// A loader checks the declarations of a module's packages from their source. It leaves
// out other modules, which would take long, and so their types come out invalid.
type loader struct {
	tree     fs.FS
	set      *token.FileSet
	standard types.Importer
	loaded   map[string]*types.Package
}

func (l loader) Import(name string) (*types.Package, error) {
	dir, ours := strings.CutPrefix(name, module)
	switch host, _, _ := strings.Cut(name, "/"); {
	case !strings.Contains(host, "."):
		return l.standard.Import(name)
	case !ours:
		return nil, errors.ErrUnsupported
	case l.loaded[name] == nil:
		config := types.Config{Importer: l, IgnoreFuncBodies: true, Error: func(error) {}}
		l.loaded[name], _ = config.Check(name, l.set, l.parse(path.Join(".", dir)), nil)
	}
	return l.loaded[name], nil
}

func (l loader) parse(dir string) (parsed []*ast.File) {
	system := build.Default
	system.JoinPath, system.OpenFile = path.Join, func(name string) (io.ReadCloser, error) { return l.tree.Open(name) }
	for _, name := range must(fs.Glob(l.tree, path.Join(dir, "*.go"))) {
		if !strings.HasSuffix(name, "_test.go") && must(system.MatchFile(dir, path.Base(name))) {
			parsed = append(parsed, must(parser.ParseFile(l.set, name, must(fs.ReadFile(l.tree, name)), parser.SkipObjectResolution)))
		}
	}
	return parsed
}
