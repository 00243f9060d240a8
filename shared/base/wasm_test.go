//go:build !wasm

package base

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The browser's hashes are other code than this machine's, so their tests run in Node too.
func TestInWebAssembly(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	module := filepath.Join(t.TempDir(), "test.wasm")
	build := exec.Command("go", "test", "-c", "-o", module)
	build.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	runner := filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec_node.js")
	run := exec.Command("node", runner, module, "-test.run", "Keccak|SHA256", "-test.v")
	run.Env = []string{} // a module has room for only a few kilobytes of it
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if out, err := run.CombinedOutput(); err != nil || !strings.Contains(string(out), "PASS: TestKeccakAgreesWithGoEthereum") {
		t.Fatalf("%v\n%s", err, out)
	}
}
