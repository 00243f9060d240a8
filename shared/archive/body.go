package archive

import (
	"context"

	"github.com/sealbook/sealbook/shared/base"
)

// MaxBodySize is the limit of a file that a version 4 record names.
const MaxBodySize = 24 << 20

// BodyPath is the file with this SHA-256 that a version 4 record names, or that a salt file leads to.
func BodyPath(sha256 base.Hash) string { return "bodies/" + sha256.Digits() }

// Body reads the file at [BodyPath], which need not have that hash. A body may be
// any bytes, so only one with another hash is taken for a host's error page, or for
// a download that broke off.
func (f Folder) Body(ctx context.Context, sha256 base.Hash) ([]byte, error) {
	data, err := f.Files.Fetch(ctx, f.Locate(BodyPath(sha256)), MaxBodySize)
	if err == nil && base.SHA256(data) == sha256 {
		return data, nil
	}
	return Folder{Files: fetched{data, err}}.read(ctx, BodyPath(sha256), MaxBodySize)
}

// fetched gives the outcome of one Fetch again.
type fetched struct {
	data []byte
	err  error
}

func (f fetched) Fetch(context.Context, string, int) ([]byte, error) { return f.data, f.err }
