package doctest

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestReadme(t *testing.T) {
	shell := Shell{Dir: Root(t), Env: []string{"ARGS=--listen 127.0.0.1:0"}}
	var demo *Process
	for _, block := range Blocks(t, "README.md", "sh") {
		if strings.HasPrefix(block, "make demo") {
			demo = shell.Start(t, block)
			demo.Line("rpc: ")
		} else {
			shell.Run(t, block)
		}
	}
	if demo == nil {
		t.Fatal("the README does not start the demo")
	}
	// A test cannot run `make test`, but it can see that make would.
	shell.Run(t, `make() { command make --dry-run "$@"; }`, Blocks(t, "README.md", "console")[0])

	site := demo.Line("site: ")
	response, err := http.Get(site + "data/index.json")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	var index struct{ Desks []struct{ Desk string } }
	if err := json.Unmarshal(body, &index); err != nil || len(index.Desks) != 4 {
		t.Fatalf("%v: %s", err, body)
	}
	desk := index.Desks[0].Desk
	shell.Run(t, "bin/sealbook verify '"+site+"decision.html?desk="+desk+"&seq=1'", "bin/sealbook audit "+site+"data/"+desk)

	demo.Stop()
	if _, err := http.Get(site); err == nil {
		t.Error("the demo outlived make")
	}
}

func TestReadmeNamesRealCommands(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(Root(t), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	commands := regexp.MustCompile("`(sealbook( [a-z]+)+)([^`]*)`").FindAllStringSubmatch(string(text), -1)
	if commands == nil {
		t.Fatal("the README names no command")
	}
	var shell Shell
	for _, command := range commands {
		// An unknown flag fails even beside --help; an unknown subcommand shows its parent's usage.
		if help := shell.Run(t, command[1]+command[3]+" --help"); !strings.Contains(help, "Usage:\n  "+command[1]+" ") {
			t.Errorf("%s gives:\n%s", command[0], help)
		}
	}
}
