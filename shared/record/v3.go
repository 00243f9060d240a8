package record

import (
	"github.com/sealbook/sealbook/shared/internal/shape"
	"github.com/sealbook/sealbook/shared/internal/shapes"
)

// A released version is never edited.
var v3 = v2.With(
	"schemaVersion", shape.Ints(3),
	"mode", v2.Get("mode").Also("paper"),
	"outcome", v2.Get("outcome").Also("TARGET_SET"),
	"wake", v2.Get("wake").With("pausedSince", shape.Time.OrNull()),
	"need", v2.Get("need").With("rule", v2.Get("need").Get("rule")),
	"snapshot", shape.Object("sha256", shape.Digest).OrNull(),
	"block", shape.Object("number", shape.From(0), "hash", shape.Hash, "time", shape.Time).OrNull(),
	"serv", shape.Object(
		"promptVersion", shape.String,
		"promptHash", shape.Hash.OrNull(),
		"model", shape.String,
		"mode", shape.OneOf("serv", "raw", "builtin"),
		"latencyMs", shape.Int,
		"totalTokens", shape.Int.OrNull(),
		"finishReason", shape.String.OrNull(),
		"refusal", shape.String.OrNull(),
		"error", shape.String.OrNull(),
		"rejectedByOurChecks", shape.Strings,
		"raw", shape.String.OrNull(),
		"decision", shapes.Answer.OrNull(),
	).OrNull(),
	"gate", v2.Get("gate").With("reasons", shape.List(shape.Object("code", shape.String, "text", shape.String))),
	"approvalOf", v2.Get("approvalOf").With(
		"answer", shape.OneOf("approved", "rejected", "expired"),
		"answeredAt", shape.Time.OrNull(),
		"answeredVia", shape.String.OrNull(),
		"movedBps", shape.Int.OrNull(),
	),
	"target", shape.Object(
		"setBy", shape.Object("seq", shape.From(1), "fingerprint", shape.Hash).OrNull(),
		"why", shape.String.OrNull(),
		"named", shape.List(shape.Object("symbol", shape.String, "weightBps", shape.Int)).OrNull(),
		"allowed", shape.List(shape.Object("token", shape.Address, "symbol", shape.String, "weightBps", shape.Int)),
		"cuts", shape.List(shape.Object("code", shape.String, "symbol", shape.String.OrNull(), "text", shape.String)),
	).OrNull(),
	"performance", shape.Object(
		"returnBps", shape.Int,
		"benchmarkReturnBps", shape.Int,
		"baselineUsdg", shape.Dec,
		"benchmarkUsdg", shape.Dec,
		"depositedUsdg", shape.Dec,
		"withdrawnUsdg", shape.Dec,
	).OrNull(),
	// What the inputs hold is the rules version's business, and replay holds them
	// to it, so new rules need no new record version.
	"rules", shape.Object("version", shape.From(1), "inputs", shape.Map(shape.Any), "carried", shape.Map(shape.Any).OrNull()).OrNull(),
)
