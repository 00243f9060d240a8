// Package layout_test holds the packages to the import rules in docs/reference/architecture.md.
package layout_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/sealbook/sealbook/"

// What each folder may import of ours, besides its own packages and shared/base.
var mayImport = map[string][]string{
	"shared/base":       {},
	"shared/canon":      {"shared/internal"},
	"shared/internal":   {"shared/canon", "shared/evm", "shared/archive", "internal/desk", "internal/rpcs"},
	"shared/record":     {"shared/internal", "shared/canon"},
	"shared/snapshot":   {"shared/internal", "shared/canon", "shared/record"},
	"shared/evm":        {"shared/internal", "shared/canon", "internal/pace"},
	"internal/pace":     {},
	"internal/advisor":  {"shared/canon", "shared/rules"},
	"internal/download": {"shared/archive"},
	"shared/rules":      {"shared/internal", "shared/canon", "shared/record", "shared/snapshot", "shared/evm", "internal/desk"},
	"shared/archive":    {"shared/internal", "shared/canon", "shared/record"},
	"shared/verify":     {"shared", "internal/figure", "internal/link", "internal/desk", "internal/saltfile", "internal/rpcs", "internal/target", "internal/download"},
	"shared/statement":  {"shared/internal", "shared/canon", "shared/evm", "shared/archive", "internal/desk", "internal/figure", "internal/rpcs", "internal/target"},
	"internal/figure":   {},
	"internal/target":   {"shared/archive", "shared/canon"},
	"internal/rpcs":     {"shared/archive", "shared/evm"},
	"internal/saltfile": {},
	"internal/link":     {"shared/record"},
	"internal/desk":     {"shared/canon", "shared/evm"},
	"wasm":              {"shared", "internal/download", "internal/pace"},
	"ledger":            {"shared", "migrations", "internal/link", "internal/saltfile"},
	"agent":             {"shared", "ledger", "contracts", "internal/advisor", "internal/desk", "internal/transact", "internal/loop", "internal/notify", "internal/owner", "internal/telegram", "internal/figure", "internal/pace", "internal/transport"},
	"internal/loop":     {"shared"},
	"server":            {"shared"},
	"site":              {},
	"contracts":         {},
	"migrations":        {},
}

// shared/ opens no file or socket, and leaves out what would swell the wasm module.
var notInShared = []string{
	"os", "net", "net/http", "net/url", "syscall", "io/fs", "log", "log/slog", "math/rand", "math/rand/v2", "crypto/rand",
	"fmt", "reflect", "regexp", "encoding/json", "time/tzdata",
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

// sharedFolders are shared/ and the packages that it has in common with the rest of the module.
var sharedFolders = []string{"shared", "internal/figure", "internal/download", "internal/pace", "internal/desk", "internal/link", "internal/rpcs", "internal/target"}

func isShared(path string) bool {
	return slices.ContainsFunc(sharedFolders, func(folder string) bool { return within(path, folder) })
}

func list(t *testing.T, env []string, patterns ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", "-f", `{{if ne .Name "main"}}lib{{else}}main{{end}} {{.ImportPath}} {{join .Imports " "}}`}, patterns...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = "../../..", append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImports(t *testing.T) {
	checked := 0
	for _, line := range append(list(t, nil, "./..."), list(t, []string{"GOOS=js", "GOARCH=wasm"}, "./wasm")...) {
		fields := strings.Fields(line)
		name := strings.TrimPrefix(fields[1], module)
		// Generators and test support are no part of the product.
		if fields[0] == "main" && name != "wasm" || strings.HasSuffix(name, "test") || within(name, "internal/testing") {
			continue
		}
		for folder, allowed := range mayImport {
			if !within(name, folder) {
				continue
			}
			checked++
			for _, imported := range fields[2:] {
				ours, isOurs := strings.CutPrefix(imported, module)
				switch {
				case isOurs && !slices.ContainsFunc(append(allowed, folder, "shared/base"), func(f string) bool { return within(ours, f) }):
					t.Errorf("%s imports %s", name, ours)
				case isShared(name) && slices.Contains(notInShared, imported):
					t.Errorf("%s imports %s", name, imported)
				case isShared(name) && !isOurs && strings.Contains(imported, ".") && !strings.HasSuffix(imported, "/crypto/keccak"):
					t.Errorf("%s imports %s, from another module", name, imported)
				}
			}
		}
	}
	if checked < len(mayImport) {
		t.Errorf("only %d packages were found", checked)
	}
}

func TestSharedReadsNoClock(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "grep", "-rnE", `time\.(Now|Since|Until|Sleep|After|Tick|New)|context\.With(Timeout|Deadline)`,
		"--include=*.go", "--exclude=*_test.go")
	cmd.Dir, cmd.Args = "../../..", append(cmd.Args, sharedFolders...)
	// grep exits with 1 when it finds nothing.
	if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("%v\n%s", err, out)
	}
}
