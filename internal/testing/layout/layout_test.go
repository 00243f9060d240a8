// Package layout_test holds the packages to the import rules in docs/reference/architecture.md.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/sealbook/sealbook/"

// A folder imports only itself and those of a lower layer. The longest name that fits counts.
var layers = map[string]int{
	"shared": 0, "contracts": 1, "migrations": 1, "wasm": 1, "internal/transport": 1, "internal/clock": 1, "site": 2, "ledger": 2,
	"internal": 3, "agent": 4, "server": 4, "internal/tools": 5, "cmd": 6,
	"internal/testing": 7, "site/internal": 8, "examples": 8, "shared/internal/shapetest": 8,
}

// shared/ opens no file or socket, and leaves out what would swell the wasm module.
var notInShared = []string{
	"os", "net", "net/http", "net/url", "syscall", "io/fs", "log", "log/slog", "math/rand", "math/rand/v2", "crypto/rand",
	"fmt", "reflect", "regexp", "encoding/json", "time", "time/tzdata",
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func folderOf(path string) (longest string) {
	for folder := range layers {
		if within(path, folder) && len(folder) > len(longest) {
			longest = folder
		}
	}
	return longest
}

func TestImportsRunDownward(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || len(out) == 0 {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(strings.ReplaceAll(line, module, "./"))
		from := folderOf(paths[0][2:])
		for _, path := range paths[1:] {
			name, ours := strings.CutPrefix(path, "./")
			to := folderOf(name)
			foreign := strings.Contains(name, ".") && !strings.HasSuffix(name, "/crypto/keccak")
			if ours && to != from && layers[to] >= layers[from] || from == "shared" && (foreign || slices.Contains(notInShared, name)) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
