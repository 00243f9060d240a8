package record

import (
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/internal/shape"
)

// A released version is never edited.
var v4 = envelope.With(
	"schemaVersion", shape.Ints(4),
	"kind", shape.OneOf("call", "entry"),
	"title", shape.String,
	"files", shape.List(shape.Object("name", shape.String, "sha256", shape.Digest, "salted", shape.Bool)),
	"call", shape.Object(
		"id", shape.Digest,
		"startedAt", shape.Time,
		"host", shape.String.OrNull(),
		"path", shape.String.OrNull(),
		"model", shape.String.OrNull(),
		"status", shape.Int.OrNull(),
		"ending", shape.OneOf("complete", "client_closed", "upstream_failed", "too_large", "interrupted"),
		"heldCredential", shape.Bool,
		"signature", shape.Object("scheme", shape.String, "signer", shape.String, "value", shape.String).OrNull(),
	).OrNull(),
	// The seq is enough, since prevHash commits to every earlier record.
	"follows", shape.From(1).OrNull(),
	"trade", shape.Object(
		"side", shape.OneOf("buy", "sell", "sweep", "redeem"),
		"token", shape.Address,
		"amountIn", shape.Dec,
		"minOut", shape.Dec,
	).OrNull(),
)

// A File is one of the files that a record names by hash, from version 4.
type File struct {
	Name   string
	SHA256 base.Hash
	// Salted is true for a private file. SHA256 is then that of its salt file,
	// {"salt":"<64 hex digits>","sha256":"<the content's>"}, which is published only when the content is.
	Salted bool
}

// Files are the files that the record names, in its order. Before version 4 there are none.
func (r *Record) Files() (files []File) {
	if !r.HasFiles() {
		return nil
	}
	for _, file := range r.Value().Get("files").All {
		hash, _ := base.ParseHash("0x" + file.Get("sha256").Str())
		files = append(files, File{file.Get("name").Str(), hash, file.Get("salted").Bool()})
	}
	return files
}
