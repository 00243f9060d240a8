package demo

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// ChainConfig describes a local chain to the agent.
func ChainConfig(c *devnet.Chain) config.Chain {
	chain := config.Chain{
		ID: c.ID, RPC: c.URL, USDG: c.USDG, Router: c.Router, Quoter: c.Quoter,
		Multicall: c.Multicall, Vault: c.Vault, EthUsdFeed: c.EthUsdFeed,
	}
	for _, a := range c.Assets {
		chain.Assets = append(chain.Assets, record.Asset{Symbol: a.Symbol, Token: a.Token, Pool: a.Pool, Feed: a.Feed, FeeTier: a.FeeTier})
	}
	return chain
}

func (d *Demo) ledger() *ledger.Ledger { return ledger.New(d.DB.Pool) }

// targets gives the chain's assets these percentages, in order.
func (d *Demo) targets(percents ...int64) []record.Asset {
	assets := slices.Clone(d.Config.Chain.Assets)
	for i, percent := range percents {
		assets[i].TargetBps = 100 * percent
	}
	return assets
}

func (d *Demo) openDesks(ctx context.Context) error {
	// New keys give new addresses, so a browser that remembers an earlier demo's
	// desks does not take these for a rewritten history.
	d.Owner, d.Operator = devnet.Key(rand.Text()), devnet.Key(rand.Text())
	owner, operator := devnet.AddressOf(d.Owner), devnet.AddressOf(d.Operator)
	d.Chain.Fund(owner, operator)
	d.Config = &config.Config{Every: time.Hour, Chain: ChainConfig(d.Chain)}
	limits := record.DefaultLimits()
	limits.ToleranceBps, limits.QuestionMinutes = 150, 8*60
	d.Config.Desks = []config.Desk{{
		Name: "Steady four", Mode: "on_its_own", Strategy: "rebalance", Vault: true, Assets: d.targets(25, 20, 15, 10),
		Thesis:  "Hold the index and three large companies in fixed proportions, and let spare cash earn in the vault.",
		Deposit: devnet.Dollars(10_000), PerActionCap: devnet.Dollars(1000), DailyCap: devnet.Dollars(12_000),
	}, {
		Name: "Follow the leaders", Mode: "on_its_own", Strategy: "thesis", Assets: d.targets(),
		Thesis:  "What has led for a few days tends to keep leading. Lean toward it, own a little of everything, and always keep some cash.",
		Deposit: devnet.Dollars(5000), PerActionCap: devnet.Dollars(500), DailyCap: devnet.Dollars(5000),
	}, {
		Name: "Paper trial", Mode: "paper", Strategy: "rebalance", Assets: d.targets(20, 30, 30, 5),
		Thesis:  "Try a heavier hand in technology, with simulated money.",
		Deposit: devnet.Dollars(1000), PerActionCap: devnet.Dollars(100), DailyCap: devnet.Dollars(500),
	}}
	for i, address := range []*base.Address{&d.Rebalance, &d.Thesis, &d.Paper} {
		desk := &d.Config.Desks[i]
		created, err := d.Chain.Send(d.Owner, base.Address{}, contracts.Deploy(d.Chain.Setup(owner, operator, desk.PerActionCap, desk.DailyCap)))
		if err != nil {
			return err
		}
		*address = base.Address(created.ContractAddress)
		desk.Address, desk.Deployed, desk.Limits = *address, true, limits
		if desk.Mode != "paper" {
			d.Chain.Mint(d.Chain.USDG, desk.Address, desk.Deposit)
		}
		if err := d.ledger().SetPublicRPC(ctx, desk.Address, d.Chain.URL); err != nil {
			return err
		}
	}
	return nil
}
