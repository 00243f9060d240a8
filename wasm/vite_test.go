//go:build !js

package main_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
)

// viteDev has the package installed in an app, whose scripts Vite's dev servers move away from the module.
func viteDev(t *testing.T, w world, page *browsertest.Page) {
	for _, version := range []string{"vite6", "vite7"} {
		app := t.TempDir()
		check(t, os.CopyFS(filepath.Join(app, "node_modules/sealbook"), os.DirFS(filepath.Join(w.Dir, "verifier"))))
		write(t, app, "package.json", `{"type": "module"}`)
		write(t, app, "index.html", `<!doctype html><body><script type="module" src="./main.js"></script>`)
		write(t, app, "main.js", `import { load } from "sealbook";
			const post = Worker.prototype.postMessage;
			let where = "on the page";
			Worker.prototype.postMessage = function (...all) { where = "in a worker"; post.apply(this, all) };
			load().then((sealbook) => sealbook.canon("1.0")).then((bytes) => new TextDecoder().decode(bytes), String)
				.then((outcome) => document.body.textContent = outcome + " " + where);`)
		server := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", `import { createServer } from "`+version+`";
			const server = await createServer({ root: process.argv[1], base: "/app/", logLevel: "silent", server: { host: "127.0.0.1", port: 0 } });
			console.log((await server.listen()).resolvedUrls.local[0]);`, app)
		server.Stderr = os.Stderr
		printed, err := server.StdoutPipe()
		check(t, err)
		check(t, server.Start())
		t.Cleanup(func() { _ = server.Wait() })
		address, _, err := bufio.NewReader(printed).ReadLine()
		check(t, err)

		page.Open(string(address))
		page.Wait(`document.body.textContent.trim()`)
		if got := page.Text("body"); got != "1 in a worker" {
			t.Errorf("under %s: %s", version, got)
		}
	}
}
