package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
)

var buildFlags = []string{
	"-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=",
	// Inlining costs a download more than it saves, except in the runtime and in the audit's loops over bytes.
	"-gcflags=all=-l", "-gcflags=runtime=", "-gcflags=internal/...=", "-gcflags=sync/...=", "-gcflags=math/bits=", "-gcflags=unicode/utf8=",
	"-gcflags=slices=", "-gcflags=strings=", "-gcflags=bytes=",
	"-gcflags=./shared/base=", "-gcflags=./shared/internal/shape=", "-gcflags=./shared/internal/jsontext=",
}

// moduleFiles depend on the toolchain.
var moduleFiles = []string{"sealbook.wasm.gz", "sealbook.wasm.br", "wasm_exec.js", "build.js", "build.json"}

// goTool runs the go command for the wasm target, free of settings that would change its output.
func goTool(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm", "GOFLAGS=-buildvcs=false", "GOWASM=", "GOEXPERIMENT=", "GOWORK=off")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}

// hashSources names all that goes into the module, bar the toolchain: our own
// files, the versions of other modules, and the flags.
func hashSources() (string, error) {
	const format = `{{with .Module}}{{if .Main}}` +
		`{{range $.GoFiles}}{{$.ImportPath}}/{{.}}	{{$.Dir}}/{{.}}{{"\n"}}{{end}}` +
		`{{range $.SFiles}}{{$.ImportPath}}/{{.}}	{{$.Dir}}/{{.}}{{"\n"}}{{end}}` +
		`{{range $.EmbedFiles}}{{$.ImportPath}}/{{.}}	{{$.Dir}}/{{.}}{{"\n"}}{{end}}` +
		`{{else}}{{$.ImportPath}}@{{.Version}}{{end}}{{end}}`
	list, err := goTool("list", "-deps", "-f", format, "./wasm")
	if err != nil {
		return "", err
	}
	lines := strings.Split(list, "\n")
	slices.Sort(lines)
	sum := sha256.New()
	fmt.Fprintln(sum, buildFlags)
	for _, line := range lines {
		name, path, ours := strings.Cut(line, "\t")
		var data []byte
		if ours {
			if data, err = os.ReadFile(path); err != nil {
				return "", err
			}
		}
		fmt.Fprintf(sum, "%s %x\n", name, sha256.Sum256(data))
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

func buildModule() ([]byte, error) {
	path := filepath.Join(".cache", "linked.wasm")
	if _, err := goTool(slices.Concat([]string{"build", "-o", path}, buildFlags, []string{"./wasm"})...); err != nil {
		return nil, err
	}
	linked, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return mergeData(linked, stripLines)
}

// addModule builds moduleFiles.
func addModule(files, have map[string][]byte, s stamp) error {
	module, err := buildModule()
	if err != nil {
		return err
	}
	s.SHA256 = fmt.Sprintf("%x", sha256.Sum256(module))

	var packed bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = zipper.Write(module)
	if err := zipper.Close(); err != nil {
		return err
	}
	files["sealbook.wasm.gz"] = packed.Bytes()
	if files["sealbook.wasm.br"], err = withBrotli(module, have["sealbook.wasm.br"]); err != nil {
		return err
	}
	files["build.js"] = fmt.Appendf(nil, "%sexport const wasmSha256 = %q;\nexport const wasmBytes = %d;\nexport const gzipBytes = %d;\nexport const brotliBytes = %d;\n",
		banner, s.SHA256, len(module), packed.Len(), len(files["sealbook.wasm.br"]))
	if files["build.json"], err = json.MarshalIndent(s, "", "  "); err != nil {
		return err
	}
	files["wasm_exec.js"], err = wrappedRuntime()
	return err
}

// withBrotli keeps an earlier copy that holds the same module, since compressing is slow.
func withBrotli(module, earlier []byte) ([]byte, error) {
	if held, err := io.ReadAll(brotli.NewReader(bytes.NewReader(earlier))); err == nil && bytes.Equal(held, module) {
		return earlier, nil
	}
	var packed bytes.Buffer
	w := brotli.NewWriterOptions(&packed, brotli.WriterOptions{Quality: brotli.BestCompression, LGWin: 23})
	_, _ = w.Write(module)
	err := w.Close()
	return packed.Bytes(), err
}

// wrappedRuntime is the toolchain's wasm_exec.js, word for word, inside a
// function whose parameters shadow the globals that it would read and write.
func wrappedRuntime() ([]byte, error) {
	goRoot, err := goTool("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	script, err := os.ReadFile(filepath.Join(goRoot, "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "%s// @ts-nocheck\nexport function defineGo(globalThis, fs, setTimeout, clearTimeout) {\n%s\nreturn globalThis.Go;\n}\n", banner, script), nil
}
