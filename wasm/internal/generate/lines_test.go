package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// It grows its stack and collects at the bottom, which reads the tables that must stay, and then panics.
const program = `package main

import "runtime"

func down(n int, kept *[4]int) int {
	if n == 0 {
		runtime.GC()
		return 0
	}
	return down(n-1, &[4]int{n}) + kept[0]
}

func main() {
	println(down(3000, new([4]int)))
	panic("as planned")
}
`

func TestAStrippedProgramRunsAndNamesItsFunctions(t *testing.T) {
	source, path := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "main.wasm")
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.WriteFile(source, []byte(program), 0o644))
	_, err := goTool(append(append([]string{"build", "-o", path}, buildFlags...), source)...)
	check(err)
	linked, err := os.ReadFile(path)
	check(err)
	stripped, err := mergeData(linked, stripLines)
	check(err)
	check(os.WriteFile(path, stripped, 0o644))
	goRoot, err := goTool("env", "GOROOT")
	check(err)

	node := exec.CommandContext(t.Context(), "node", "--stack-size=8192", filepath.Join(goRoot, "lib", "wasm", "wasm_exec_node.js"), path)
	node.Env = []string{} // Go's wasm has little room for one
	out, _ := node.CombinedOutput()
	if text := string(out); !strings.HasPrefix(text, "4501499\npanic: as planned") || !strings.Contains(text, "main.main()") || strings.Contains(string(stripped), "proc.go") {
		t.Errorf("it printed:\n%s", text)
	}
}
