package frozen_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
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
	lines = slices.Concat(lines, scriptNames(), commands(t, doctest.Binary(t)))
	slices.Sort(lines)
	return slices.Compact(lines)
}

func TestNothingReleasedHasChangedOrGone(t *testing.T) {
	now := surface(t)
	eachRelease(t, func(t *testing.T, release string) {
		for line := range strings.Lines(string(must(os.ReadFile(release + "/surface.txt")))) {
			line = strings.TrimSpace(line)
			// Releases 1 and 2 also listed the types of Go's own runtime, which the package never exported.
			if !slices.Contains(now, line) && !strings.HasPrefix(line, "js defineGo") {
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
	for _, name := range must(fs.Glob(checkout, "wasm/verifier/*.d.ts")) {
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
