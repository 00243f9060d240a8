package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// maxSkew is how far the newest block may be from the clock before the agent is likely to skip its looks.
const maxSkew = 2 * time.Minute

func (e *exam) checkRPC(ctx context.Context) bool {
	results, err := e.rpc.Batch(ctx, evm.Request{Method: "eth_chainId"}, evm.HeaderRequest(evm.Latest), evm.Request{Method: "eth_gasPrice"})
	if !e.answered("rpc", err) {
		return false
	}
	id, errID := results[0].Number()
	block, errBlock := results[1].Header()
	price, errPrice := results[2].Amount()
	if !e.answered("rpc", cmp.Or(errID, errBlock, errPrice)) {
		return false
	}
	if id != e.Config.Chain.ID {
		e.fail("rpc", fmt.Sprintf("%s is on chain %d, and the config on chain %d", e.rpc.Name(), id, e.Config.Chain.ID), anotherRPC)
		return false
	}
	e.block, e.gasPrice = block, price
	e.checkLogs(ctx)
	const remedy = "set the clock; if it is right, the RPC lags: " + anotherRPC
	skew := clock.Time().Sub(time.UnixMilli(int64(block.Time))).Abs().Round(time.Second)
	found := fmt.Sprintf("the newest block is %s from this machine's clock", skew)
	switch {
	case skew <= maxSkew:
	case !e.sealsOnly:
		e.fail("clock", found+", so the agent will not look", remedy)
	case base.Time(skew.Milliseconds()) > record.MaxLead:
		e.fail("clock", found+", so unless the chain is idle, records are refused or called late", remedy)
	default:
		e.warn("clock", found, remedy)
	}
	return true
}

// usefulLogBlocks is a few minutes of a chain that makes ten blocks a second.
const usefulLogBlocks = 2000

var errMeasured = errors.New("the first window is enough")

// checkLogs finds out how many blocks' logs the RPC gives at once, with a filter that matches none.
func (e *exam) checkLogs(ctx context.Context) {
	wanted := min(4*usefulLogBlocks, e.block.Number+1)
	filter := evm.Filter{Address: config.NoOwner, Topics: []base.Hash{{1}}, From: e.block.Number + 1 - wanted, To: e.block.Number}
	var given uint64
	err := e.rpc.ScanLogs(ctx, filter, func(window evm.Filter, _ []evm.Log) error {
		given = window.To - window.From + 1
		return errMeasured
	})
	switch {
	case !errors.Is(err, errMeasured) && e.sealsOnly:
		e.warn("rpc", "sealing needs no logs, but a restore or an audit may, and none were given: "+err.Error(), anotherRPC)
	case !errors.Is(err, errMeasured):
		e.answered("rpc", err)
	case given < min(wanted, usefulLogBlocks):
		e.warn("rpc", fmt.Sprintf("%s gives logs for a range of only about %d blocks at a time, too few for a statement or to find a missed action soon", e.rpc.Name(), given), anotherRPC)
	default:
		e.ok("rpc", "%s is on chain %d, at block %d", e.rpc.Name(), e.Config.Chain.ID, e.block.Number)
	}
}

func (e *exam) calls(ctx context.Context, calls ...evm.Call) ([]evm.Reply, error) {
	return e.rpc.Multicall(ctx, e.Config.Chain.Multicall, evm.Latest, calls...)
}

func hasDecimals(reply evm.Reply, decimals uint64) bool {
	return reply.Word(0) == evm.UintWord(decimals)
}

// checkContracts checks the addresses under [chain], and reports whether the pools can be read.
func (e *exam) checkContracts(ctx context.Context) bool {
	c, before := e.Config.Chain, e.failures
	wrong := func(key string, address base.Address, what string) {
		e.fail("contracts", fmt.Sprintf("%s is not %s", address, what), "correct `"+key+"` under [chain]")
	}
	replies, err := e.calls(ctx,
		evm.NewCall(c.USDG, "decimals()"), evm.NewCall(c.Router, "factory()"), evm.NewCall(c.Quoter, "factory()"),
		evm.NewCall(c.Vault, "asset()"), evm.NewCall(c.Vault, "decimals()"), evm.NewCall(c.EthUsdFeed, "latestRoundData()"))
	if errors.Is(err, evm.ErrNoMulticall) {
		wrong("multicall", c.Multicall, "Multicall3")
		return false
	} else if !e.answered("contracts", err) {
		return false
	}
	if !hasDecimals(replies[0], base.USDGDecimals) {
		wrong("usdg", c.USDG, "a token with 6 decimals")
	}
	if e.factory = replies[1].Address(0); e.factory.IsZero() {
		wrong("router", c.Router, "Uniswap's SwapRouter02")
	} else if replies[2].Address(0) != e.factory {
		wrong("quoter", c.Quoter, "the QuoterV2 of the router's factory")
	}
	if e.failures > before {
		return false
	}
	e.ok("contracts", "USDG, Uniswap's router and quoter, and Multicall3 answer")
	if !c.Vault.IsZero() && (replies[3].Address(0) != c.USDG || !hasDecimals(replies[4], base.TokenDecimals)) {
		e.warn("vault", fmt.Sprintf("%s is not an ERC-4626 vault of USDG with 18 decimals", c.Vault),
			"correct `vault` under [chain], or deploy with --no-vault")
	}
	if !c.EthUsdFeed.IsZero() && replies[5].Int(1).Sign() <= 0 {
		e.warn("feeds", "the ETH/USD feed gives no price, so snapshots will have none", "correct `eth_usd_feed` under [chain]")
	}
	return true
}
