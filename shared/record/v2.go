package record

import "github.com/sealbook/sealbook/shared/internal/shape"

// A released version is never edited.
var v2 = v1.With(
	"schemaVersion", shape.Ints(2),
	"kind", shape.OneOf("decision", "execution"),
	"candidate", v1.Get("candidate").With("side", shape.OneOf("buy", "sell", "sweep", "redeem")),
	"need", v1.Get("need").With("[rule]", shape.Object("id", shape.String, "kind", shape.OneOf("price_move_sell")).OrNull()),
	"[approvalOf]", shape.Object(
		"decisionSeq", shape.Int,
		"askedBecause", shape.OneOf("ask_first", "large_action", "owner_override"),
		"answeredAt", shape.Time,
		"answeredVia", shape.OneOf("telegram", "web", "chat"),
		"movedBps", shape.Int,
	).OrNull(),
	"evidence", shape.List(v2Evidence),
)

var v2Evidence = v1Evidence.Or(
	evidence("price",
		"poolPrice", shape.Dec,
		"poolAverage30m", shape.Dec,
		"reference", shape.OneOf("last_regular_close", "last_official_update"),
		"referencePrice", shape.Dec,
		"referenceAt", shape.Time,
		"gapBps", shape.Int,
		"inLine", shape.Bool,
		"lastOfficialUpdate", shape.Dec,
		"lastOfficialUpdateAt", shape.Time,
		"lastOfficialUpdateAgeMarketSeconds", shape.Int,
		"gapToLastOfficialUpdateBps", shape.Int,
	),
	evidence("cost", "pinnedFeeTier", shape.Int, "costBps", shape.Int, "quoteOut", shape.Dec, "quoteOutUnit", shape.String),
	evidence("vault",
		"vault", shape.Address,
		"netApyBps", shape.Int.OrNull(),
		"liquidityUsdg", shape.Dec.OrNull(),
		"roundTripFeeUsdg", shape.Dec.OrNull(),
		"deskCashUsdg", shape.Dec,
		"deskVaultUsdg", shape.Dec,
		"keepUsdg", shape.Dec,
	),
	evidence("event",
		"eventKind", shape.OneOf("earnings", "dividend", "split", "other"),
		"eventDate", shape.Date,
		"timing", shape.OneOf("bmo", "amc").OrNull(),
		"daysAway", shape.Int,
	),
)
