// Package site holds the reader's pages and the built verifier beside them.
//
// The pages are plain ES modules. They read the published data files, and take
// every verdict from the verifier: none of them hashes, links or judges. There is
// no bundler, and nothing comes from another origin, so a reader can see the source
// of what judges for them.
//
// Each page has one state (assets/lib/state.js), which functions draw. lib/dom.js
// makes every element, and never parses a string as markup. lib/formats.js is
// generated from the Go packages that own the formats.
package site

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/sealbook/sealbook/wasm/verifier"
)

// CSP is the Content-Security-Policy that every page carries. Code and styles
// come from the site alone; connections are open because the reader may choose
// any RPC.
const CSP = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; " +
	"style-src 'self'; img-src 'self'; connect-src 'self' https: http:; " +
	"base-uri 'none'; form-action 'self'"

//go:embed *.html _headers .nojekyll assets
var files embed.FS

// FS returns every file of the published site except those under data/.
func FS() fs.FS { return withVerifier{} }

const verifierDir = "verifier"

// withVerifier is the pages, with the verifier's files as one more folder.
type withVerifier struct{}

func (withVerifier) Open(name string) (fs.File, error) {
	if name == verifierDir {
		return verifier.Files.Open(".")
	}
	if rest, ok := strings.CutPrefix(name, verifierDir+"/"); ok {
		return verifier.Files.Open(rest)
	}
	return files.Open(name)
}

func (withVerifier) ReadDir(name string) ([]fs.DirEntry, error) {
	if name == verifierDir {
		return verifier.Files.ReadDir(".")
	}
	entries, err := files.ReadDir(name)
	if name == "." {
		top, _ := fs.Stat(verifier.Files, ".")
		entries = append(entries, fs.FileInfoToDirEntry(dirInfo{top}))
	}
	return entries, err
}

type dirInfo struct{ fs.FileInfo }

func (dirInfo) Name() string { return verifierDir }
