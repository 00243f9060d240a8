// Package shapes declares the formats, other than the record, that both the code
// and the published JSON Schemas are made from. A released shape is never edited.
package shapes

import "github.com/sealbook/sealbook/shared/internal/shape"

var option = shape.OneOf("ACT_NOW", "ACT_PART", "WAIT_REOPEN", "DECLINE")

// Answer is an advisor's answer to the question of timing.
var Answer = shape.Object(
	"option", option,
	"partPercent", shape.Ints(25, 50, 75).OrNull(),
	"headline", shape.String,
	"confidencePercent", shape.Range(0, 100),
	"reasons", shape.List(shape.Object("text", shape.String, "evidenceIds", shape.Strings)),
	"rejected", shape.List(shape.Object("option", option, "reason", shape.String)),
	"warnings", shape.Strings,
)

var (
	bps     = shape.Range(0, 10_000)
	minutes = shape.Range(0, 366*24*60)
)

// Mandate is the mandate of Sealbook's own agent.
var Mandate = shape.Object(
	"v", shape.Ints(1),
	"version", shape.From(1),
	"chainId", shape.From(1),
	"desk", shape.Address,
	"name", shape.String,
	"strategy", shape.OneOf("rebalance", "thesis"),
	"mode", shape.OneOf("paper", "shadow", "ask_first", "on_its_own"),
	"thesis", shape.String.OrNull(),
	"usdg", shape.Address,
	"quoter", shape.Address,
	"ethUsdFeed", shape.Address.OrNull(),
	"vault", shape.Address.OrNull(),
	"assets", shape.List(shape.Object(
		"symbol", shape.String,
		"token", shape.Address,
		"pool", shape.Address,
		"feed", shape.Address,
		"feeTier", shape.Range(0, 999_999),
		"targetBps", bps,
	)),
	"limits", shape.Object(
		"toleranceBps", bps,
		"maxWeightBps", bps,
		"minCashBps", bps,
		"lossStopBps", bps,
		"maxCostBps", bps,
		"maxGapBps", bps,
		"maxSpotDriftBps", bps,
		"slippageBps", bps,
		"minTradeUsdg", shape.Dec,
		"largeActionUsdg", shape.Dec.OrNull(),
		"minSweepUsdg", shape.Dec,
		"repeatMinutes", minutes,
		"approvalMinutes", minutes,
		"dailyTurnoverBps", shape.Range(0, 1_000_000),
		"maxImpactBps", bps,
		"questionMinutes", minutes,
	),
	"paper", shape.Object("startUsdg", shape.Dec, "perActionCapUsdg", shape.Dec, "dailyCapUsdg", shape.Dec).OrNull(),
)

var (
	number = shape.Number
	maybe  = shape.Number.OrNull()
)

// Snapshot is the snapshot of Sealbook's own agent.
var Snapshot = shape.Object(
	"v", shape.Ints(1),
	"agent", shape.Object("id", shape.Address, "thesis", shape.String.OrNull()),
	"at", shape.Time,
	"nyseSession", shape.OneOf("pre", "regular", "post", "closed"),
	"minutesToCloseIfOpen", shape.Int.OrNull(),
	"ethUsd", maybe,
	"book", shape.Object(
		"navUsd", number,
		"cashUsd", number,
		"cashWeightPct", number,
		"indexSinceStartPct", number,
		"drawdownFromHighPct", number,
		"todayPct", number,
		"equalWeightBenchmarkUsd", number,
		"paused", shape.String.OrNull(),
	),
	"assets", shape.List(shape.Object(
		"sym", shape.String,
		"priceUsd", number,
		"changePct", shape.Object("h1", maybe, "h6", maybe, "d1", maybe, "d3", maybe),
		"poolFeePct", number,
		"impactPctPer1000Usd", maybe,
		"holdingUsd", number,
		"weightPct", number,
	)),
	"recentDecisions", shape.List(shape.Object("at", shape.Time, "target", shape.Map(number), "why", shape.String)),
	"rules", shape.Object(
		"maxWeightPct", number,
		"minCashPct", number,
		"tolerancePct", number,
		"lossStopPct", number,
		"maxCostPct", number,
		"maxGapPct", number,
		"perActionCapUsd", number,
		"dailyCapUsd", number,
		"maxDailyTurnoverPct", maybe,
		"maxImpactPct", maybe,
		"minutesBetweenQuestions", shape.Int.OrNull(),
	),
	"source", shape.Object(
		"chainId", shape.Int,
		"blockNumber", shape.Int,
		"blockHash", shape.Hash,
		"assets", shape.List(shape.Object("sym", shape.String, "token", shape.Address, "pool", shape.Address)),
	),
	"question", shape.Object(
		"candidate", shape.Object(
			"id", shape.String,
			"side", shape.OneOf("buy", "sell"),
			"token", shape.Address,
			"symbol", shape.String,
			"amountIn", shape.Dec,
			"amountInUnit", shape.String,
		),
		"evidence", shape.List(shape.Object("id", shape.String, "kind", shape.String).Open()),
	).OrNull(),
)
