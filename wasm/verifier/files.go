// Package verifier holds the npm package: the loader's JavaScript, and the module
// that `make generate` builds beside it. site/verifier links here, so that the
// pages' imports resolve in a checkout as they do once published.
package verifier

import "embed"

// Files are the package's files, as they are published under verifier/.
//
//go:embed *.js *.d.ts *.json sealbook.wasm.*
var Files embed.FS
