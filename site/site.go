// Package site holds the reader's pages and the built verifier beside them.
//
// The pages are plain ES modules. They read the published data files, and take
// every verdict from the verifier: none of them hashes, links or judges.
package site

import (
	"embed"
	"io/fs"
)

// CSP is the Content-Security-Policy that every page carries. Code and styles
// come from the site alone; connections are open because the reader may choose
// any RPC.
const CSP = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; " +
	"style-src 'self'; img-src 'self'; connect-src 'self' https: http:; " +
	"base-uri 'none'; form-action 'self'"

//go:embed *.html _headers .nojekyll assets verifier
var files embed.FS

// FS returns every file of the published site except those under data/.
func FS() fs.FS { return files }
