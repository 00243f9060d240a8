package record

import "github.com/sealbook/sealbook/shared/internal/shape"

// A released version is never edited.
var v1 = envelope.With(
	"schemaVersion", shape.Ints(1),
	"kind", shape.OneOf("decision"),
	"wake", shape.Object("scheduledFor", shape.Time, "trigger", shape.String),
	"mode", shape.OneOf("shadow", "ask_first", "on_its_own"),
	"valuation", shape.Object(
		"priceSource", shape.String,
		"totalUsdg", shape.Dec,
		"cashUsdg", shape.Dec,
		"vaultUsdg", shape.Dec,
		"holdings", shape.List(shape.Object(
			"token", shape.Address,
			"symbol", shape.String,
			"balance", shape.Dec,
			"priceUsdg", shape.Dec,
			"lastOfficialUpdate", shape.Dec,
			"valueUsdg", shape.Dec,
			"weightBps", shape.Int,
			"targetBps", shape.Int,
		)),
	).OrNull(),
	"need", shape.Object("driftBps", shape.Int, "thresholdBps", shape.Int, "limitedByPerActionLimit", shape.Bool).OrNull(),
	"candidate", shape.Object(
		"id", shape.String,
		"side", shape.OneOf("buy", "sell"),
		"token", shape.Address,
		"symbol", shape.String,
		"amountIn", shape.Dec,
		"amountInUnit", shape.String,
		"why", shape.String,
	).OrNull(),
	"deferral", shape.Object(
		"decisionSeq", shape.Int,
		"decidedAt", shape.Time,
		"stillStanding", shape.Bool,
		"endedBecause", shape.String.OrNull(),
	).OrNull(),
	"blockers", shape.List(shape.Object("rule", shape.String, "text", shape.String)),
	"evidence", shape.List(v1Evidence),
	"serv", shape.Object(
		"promptVersion", shape.String,
		"model", shape.String,
		"mode", shape.OneOf("serv", "raw"),
		"latencyMs", shape.Int,
		"totalTokens", shape.Int.OrNull(),
		"finishReason", shape.String.OrNull(),
		"error", shape.String.OrNull(),
		"rejectedByOurChecks", shape.Strings,
		"[styleWordsUsed]", shape.Strings,
		"decision", v1Answer.OrNull(),
	).OrNull(),
	"gate", shape.Object(
		"result", shape.OneOf("allow", "deny"),
		"reasons", shape.Strings,
		"countedUsdg", shape.Dec,
		"oracleFloor", shape.Dec,
	).OrNull(),
	"override", shape.Object("by", shape.String, "reason", shape.String).OrNull(),
	"outcome", shape.OneOf(
		"ACTED", "ACTED_IN_PART", "ACTED_BY_OVERRIDE", "WOULD_HAVE_ACTED", "ASKED", "WAITED",
		"DECLINED", "NOTHING_TO_DO", "BLOCKED_BY_LIMIT", "FAILED_NO_DECISION", "NOT_EXECUTED",
	),
	"ask", shape.OneOf("ask_first", "large_action").OrNull(),
	"preview", shape.Object(
		"amountIn", shape.Dec,
		"expectedOut", shape.Dec,
		"minOut", shape.Dec,
		"slippageBps", shape.Int,
		"deadline", shape.Int.OrNull(),
	).OrNull(),
)

var v1Option = shape.OneOf("ACT_NOW", "ACT_PART", "WAIT_REOPEN", "DECLINE")

var v1Answer = shape.Object(
	"option", v1Option,
	"partPercent", shape.Ints(25, 50, 75).OrNull(),
	"[headline]", shape.String,
	"confidencePercent", shape.Range(0, 100),
	"reasons", shape.List(shape.Object("text", shape.String, "evidenceIds", shape.Strings).Open()),
	"rejected", shape.List(shape.Object("option", v1Option, "reason", shape.String).Open()),
	"newsExplainsGap", shape.OneOf("yes", "no", "unclear", "not_applicable"),
	"warnings", shape.Strings,
	"ruleIds", shape.Strings,
)

var v1Evidence = shape.Union("kind",
	evidence("session", "session", shape.String, "anchored", shape.Bool, "nextRegularOpen", shape.Time),
	evidence("status", "tradingHalt", shape.Bool.OrNull(), "oraclePaused", shape.Bool.OrNull(), "deskPaused", shape.Bool),
	evidence("news",
		"available", shape.Bool,
		"count", shape.Int,
		"items", shape.List(shape.Object(
			"id", shape.String,
			"source", shape.String,
			"url", shape.String,
			"publishedAt", shape.String,
			"titleHash", shape.Hash,
		)),
	),
	evidence("limits",
		"perActionCapUsdg", shape.Dec,
		"remainingTodayUsdg", shape.Dec,
		"deskUsdg", shape.Dec,
		"deskHolds", shape.Dec,
		"countsAgainstLimitsUsdg", shape.Dec,
	),
	evidence("position", "weightBps", shape.Int, "targetBps", shape.Int, "driftBps", shape.Int, "thresholdBps", shape.Int),
	evidence("price",
		"gapBps", shape.Int,
		"inLine", shape.Bool,
		"feedPrice", shape.Dec,
		"feedUpdatedAt", shape.Time,
		"feedAgeMarketSeconds", shape.Int,
	),
	evidence("cost", "pinnedFeeTier", shape.Int, "roundTripBpsAt100", shape.Int, "quoteOut", shape.Dec, "quoteOutUnit", shape.String),
)

// evidence is an evidence item of one kind, with its other keys.
func evidence(kind string, pairs ...any) *shape.Shape {
	return shape.Object("id", shape.String, "kind", shape.OneOf(kind)).With(pairs...)
}
