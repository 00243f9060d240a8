package frozen_test

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/shared/rules"
)

var checkout = os.DirFS("../../..")

// surface has a line for each thing that a release promises to keep.
func surface(t *testing.T) []string {
	var lines []string
	for _, pattern := range []string{"schema/*.json", "migrations/*.sql"} {
		for _, name := range must(fs.Glob(checkout, pattern)) {
			lines = append(lines, fmt.Sprintf("file %s %x", name, sha256.Sum256(must(fs.ReadFile(checkout, name)))))
		}
	}
	for _, prompt := range rules.Prompts() {
		lines = append(lines, fmt.Sprintf("prompt %s %x", prompt.Version, sha256.Sum256([]byte(prompt.Text))))
	}
	lines = slices.Concat(lines, goNames(t), scriptNames(), commands(t, doctest.Binary(t)))
	slices.Sort(lines)
	return slices.Compact(lines)
}

func TestNothingReleasedHasChangedOrGone(t *testing.T) {
	now := surface(t)
	eachRelease(t, func(t *testing.T, release string) {
		for line := range strings.Lines(string(must(os.ReadFile(release + "/surface.txt")))) {
			if line = strings.TrimSpace(line); !slices.Contains(now, line) {
				t.Errorf("changed or gone: %s", line)
			}
		}
	})
}

var (
	subcommand = regexp.MustCompile(`(?m)^  ([a-z][a-z-]+) +[A-Z]`)
	flagName   = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)
)

func commands(t *testing.T, binary string, words ...string) []string {
	name := strings.Join(append([]string{"command sealbook"}, words...), " ")
	help := must(exec.CommandContext(t.Context(), binary, append(words, "--help")...).Output())
	_, usage, _ := strings.Cut(string(help), "Usage:")
	lines := []string{name}
	for _, match := range flagName.FindAllStringSubmatch(usage, -1) {
		lines = append(lines, name+" "+match[1])
	}
	for _, match := range subcommand.FindAllStringSubmatch(usage, -1) {
		if word := match[1]; word != "sealbook" && word != "help" {
			lines = append(lines, commands(t, binary, append(slices.Clip(words), word)...)...)
		}
	}
	return lines
}

var declared = regexp.MustCompile(`^(?:(?:export )?(?:declare )?(?:interface|type|function|class) (\w+)|  (?:readonly )?(\w+)\??[:(])`)

// scriptNames are the declarations of the npm package, and their members.
func scriptNames() (lines []string) {
	for _, name := range must(fs.Glob(checkout, "wasm/js/*.d.ts")) {
		var outer string
		for line := range strings.Lines(string(must(fs.ReadFile(checkout, name)))) {
			if match := declared.FindStringSubmatch(line); match != nil && match[1] != "" {
				outer = match[1]
				lines = append(lines, "js "+outer)
			} else if match != nil {
				lines = append(lines, "js "+outer+"."+match[2])
			}
		}
	}
	return lines
}

func goNames(t *testing.T) (lines []string) {
	check(t, fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{"internal", "testdata", "node_modules", ".cache", ".git"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file := must(parser.ParseFile(token.NewFileSet(), name, must(fs.ReadFile(checkout, name)), 0))
		if file.Name.Name != "main" {
			for _, exported := range exports(file) {
				lines = append(lines, "go "+path.Dir(name)+" "+exported)
			}
		}
		return nil
	}))
	return lines
}

func exports(file *ast.File) (names []string) {
	add := func(prefix string, typ ast.Expr, idents ...*ast.Ident) {
		for _, ident := range idents {
			if ident.IsExported() {
				names = append(names, strings.TrimSpace(prefix+ident.Name+" "+typeOf(typ)))
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			if n.Recv == nil {
				add("", n.Type, n.Name)
			} else if receiver := strings.TrimPrefix(typeOf(n.Recv.List[0].Type), "*"); ast.IsExported(receiver) {
				add(receiver+".", n.Type, n.Name)
			}
		case *ast.ValueSpec:
			add("", nil, n.Names...)
		case *ast.TypeSpec:
			add("type ", nil, n.Name)
			members := new(ast.FieldList)
			switch typ := n.Type.(type) {
			case *ast.StructType:
				members = typ.Fields
			case *ast.InterfaceType:
				members = typ.Methods
			}
			for _, member := range members.List {
				if n.Name.IsExported() {
					add(n.Name.Name+".", member.Type, member.Names...)
				}
			}
		default:
			return true
		}
		return false
	})
	return names
}

// typeOf leaves out the names of parameters, which may change.
func typeOf(typ ast.Expr) string {
	function, ok := typ.(*ast.FuncType)
	switch {
	case typ == nil:
		return ""
	case !ok:
		return types.ExprString(typ)
	}
	list := func(fields *ast.FieldList) string {
		var all []string
		if fields != nil {
			for _, field := range fields.List {
				all = append(all, slices.Repeat([]string{typeOf(field.Type)}, max(len(field.Names), 1))...)
			}
		}
		return "(" + strings.Join(all, ", ") + ")"
	}
	return "func" + list(function.Params) + " " + list(function.Results)
}
