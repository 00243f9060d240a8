// Package release says which release this binary is, and which verifier it holds.
package release

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"io"
	"io/fs"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/site"
)

// Info is read from the embedded verifier, whose package.json holds the one version number.
type Info struct {
	Version string `json:"version"`
	// Go is the toolchain that rebuilds the wasm module byte for byte.
	Go string `json:"go"`
}

// Read gives this binary's Info.
func Read() (Info, error) {
	var info Info
	for _, name := range []string{"verifier/package.json", "verifier/build.json"} {
		data, err := fs.ReadFile(site.FS(), name)
		if err != nil {
			return info, err
		}
		if err := json.Unmarshal(data, &info); err != nil {
			return info, err
		}
	}
	return info, nil
}

// Module gives the wasm module, unzipped, and its SHA-256.
func Module() ([]byte, base.Hash, error) {
	file, err := site.FS().Open("verifier/sealbook.wasm.gz")
	if err != nil {
		return nil, base.Hash{}, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, base.Hash{}, err
	}
	module, err := io.ReadAll(unzipped)
	return module, sha256.Sum256(module), err
}
