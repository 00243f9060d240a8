//go:build !js

package main_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
)

// TestPackage installs the npm package into an empty project, and runs the examples there.
func TestPackage(t *testing.T) {
	w, root, project := newWorld(t), doctest.Root(t), t.TempDir()
	dist := filepath.Join(project, "dist")
	tarball := strings.TrimSpace(run(t, root, nil, "go", "run", "./internal/tools/dist", "-platforms=", "-out", dist))
	packed, err := os.ReadFile(tarball)
	check(t, err)
	sums, err := os.ReadFile(filepath.Join(dist, "SHA256SUMS"))
	check(t, err)
	wantIn(t, string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(packed), filepath.Base(tarball)))

	write(t, project, "package.json", `{"type":"module"}`)
	write(t, project, "check.mjs", source(t, "examples/node/check.mjs"))
	shell := doctest.Shell{
		Dir:     project,
		Env:     []string{"npm_config_offline=true", "npm_config_audit=false", "RPC=" + w.RPC},
		Replace: []string{"proof.json", filepath.Join(w.Dir, "proof.json") + " " + w.RPC},
	}
	wantIn(t, shell.Guide(t, "docs/embed.md"), "verified: ")

	t.Run("types", func(t *testing.T) {
		write(t, project, "typed.ts", source(t, "wasm/testdata/typed.ts"))
		run(t, project, nil, filepath.Join(root, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "typed.ts")
	})

	t.Run("workerd", func(t *testing.T) {
		write(t, project, "worker.js", source(t, "examples/worker/worker.js"))
		write(t, project, "config.capnp", strings.NewReplacer(`"public"`, `"local"`, ":8790", ":0").Replace(source(t, "examples/worker/config.capnp")))
		workerd := shell.Start(t, fmt.Sprintf("%q serve config.capnp --control-fd=1", filepath.Join(root, "node_modules/workerd/bin/workerd")))
		port := regexp.MustCompile(`"port":(\d+)`).FindStringSubmatch(workerd.Line(`{"event":"listen"`))[1]
		cases := map[string]string{"proof.json": `"verdict":"verified"`, "forged/proof.json": `"verdict":"failed"`, "verifier/io.js": "400 "}
		// Twice, and at once: a request may not touch what another one started.
		for range 2 {
			answers := make(chan [2]string, len(cases))
			for file, want := range cases {
				go func() { answers <- [2]string{post("http://127.0.0.1:"+port, filepath.Join(w.Dir, file)), want} }()
			}
			for range cases {
				answer := <-answers
				wantIn(t, answer[0], answer[1])
			}
		}
		if strings.Count(workerd.Output(), "\n") > 1 {
			t.Errorf("workerd complains:\n%s", workerd.Output())
		}
	})

	t.Run("Go", func(t *testing.T) {
		wantIn(t, run(t, root, nil, "go", "run", "./examples/go", filepath.Join(w.Dir, "proof.json"), w.RPC), "verified: ")
	})
}

func post(url, path string) string {
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	response, err := http.Post(url, "application/json", file)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + string(body)
}

func TestGuideQuotesTheExamples(t *testing.T) {
	examples := ""
	for _, path := range []string{"page/index.html", "node/check.mjs", "worker/worker.js", "go/main.go"} {
		examples += source(t, "examples/"+path)
	}
	for _, language := range []string{"html", "js", "go"} {
		for _, block := range doctest.Blocks(t, "docs/embed.md", language) {
			for line := range strings.Lines(block) {
				if !strings.Contains(examples, strings.TrimSpace(line)) {
					t.Errorf("no example has the guide's line %q", line)
				}
			}
		}
	}
}
