//go:build !js

package main_test

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/release"
)

func TestInstallGuide(t *testing.T) {
	home := t.TempDir()
	shell := doctest.Shell{Dir: doctest.Root(t), Replace: []string{
		"~", home, "sealbook.wasm", filepath.Join(home, "sealbook.wasm"), "GOTOOLCHAIN=", "RECORDED=",
	}}
	output := shell.Guide(t, "docs/install.md")
	printed := regexp.MustCompile(`wasm sha256: ([0-9a-f]{64})\n`).FindStringSubmatch(output)
	if printed == nil {
		t.Fatal(output)
	}
	wantIn(t, source(t, "wasm/verifier/build.js"), printed[1])
	info, err := release.Read()
	check(t, err)
	// Another toolchain gives other bytes, and a test fetches none.
	if info.Go == runtime.Version() {
		wantIn(t, output, printed[1]+"  "+home)
	}
	wantIn(t, shell.Run(t, "source ~/.local/share/bash-completion/completions/sealbook; complete -p sealbook; sealbook __complete ver"),
		"__start_sealbook", "verify")
}

func TestUnitsNameRealCommands(t *testing.T) {
	units, err := filepath.Glob("../examples/systemd/*.service")
	if len(units) == 0 {
		t.Fatal("no units: ", err)
	}
	for _, unit := range units {
		_, command, _ := strings.Cut(source(t, "wasm/"+unit), "\nExecStart=/usr/local/bin/")
		command, _, _ = strings.Cut(command, "\n")
		words, _, _ := strings.Cut(command, " --")
		// An unknown flag fails even beside --help.
		wantIn(t, new(doctest.Shell).Run(t, command+" --help"), "Usage:\n  "+words+" ")
	}
}
