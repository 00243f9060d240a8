package record

import "github.com/sealbook/sealbook/shared/internal/shape"

// envelope is what every record from version 1 has, whatever its body says: whose it is,
// its place in the history, the contract's head, its date and its mandate.
// Released versions are made from it, so it is never edited.
var envelope = shape.Object(
	"chainId", shape.Int,
	"desk", shape.Address,
	"seq", shape.From(1),
	"prevHash", shape.Hash,
	"chain", shape.Object("seqBefore", shape.Int, "headBefore", shape.Hash),
	"decidedAt", shape.Time,
	"mandate", shape.Object("version", shape.Int, "fingerprint", shape.Hash).OrNull(),
)
