package record

import "github.com/sealbook/sealbook/shared/internal/shape"

// A released version is never edited. Version 0 is open at every level.
var v0 = shape.Object(
	"schemaVersion", shape.Ints(0),
	"kind", shape.OneOf("decision"),
	"chainId", shape.Int,
	"desk", shape.Address,
	"seq", shape.From(1),
	"createdAt", shape.Time,
	"trigger", shape.String,
	"mode", shape.String,
	"outcome", shape.String,
	"evidence", shape.List(shape.Object("id", shape.String, "kind", shape.String).Open()),
	"[candidate]", shape.Object(
		"id", shape.String,
		"side", shape.OneOf("buy", "sell"),
		"token", shape.Address,
		"symbol", shape.String,
	).Open().OrNull(),
	"[serv]", shape.Object().Open().OrNull(),
	"[gate]", shape.Object("result", shape.OneOf("allow", "deny"), "reasons", shape.Strings).Open().OrNull(),
	"[override]", shape.Object("by", shape.String, "reason", shape.String).Open().OrNull(),
	"[preview]", shape.Object().Open().OrNull(),
).Open()
