package archive

import "github.com/sealbook/sealbook/shared/base"

// MaxBodySize is the limit of a file that a version 4 record names.
const MaxBodySize = 24 << 20

// BodyPath is the file with this SHA-256 that a version 4 record names, or that a salt file leads to.
func BodyPath(sha256 base.Hash) string { return "bodies/" + sha256.Digits() }
