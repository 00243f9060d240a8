package config

import (
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

const (
	maxName   = 60
	maxThesis = 4000
	// More would not fit one eth_call under common gas limits.
	maxAssets = 32
)

var mandateKeys = []string{"mode", "strategy", "thesis", "vault", "deposit", "per_action_cap", "daily_cap", "assets", "targets", "limits", "model"}

func (c *Config) readDesk(t *table, model Model) Desk {
	t.require("every desk needs it", "name")
	d := Desk{Name: t.text("name", ""), OwnAgent: t.flag("own_agent", false), Operator: c.readKey(t.table("operator"), c.Operator)}
	if publish := t.flag("publish", true); t.has("publish") {
		d.Publish = &publish
	}
	if n := utf8.RuneCountInString(strings.TrimSpace(d.Name)); n == 0 || n > maxName {
		t.fail("name", "must have from 1 to %d characters", maxName)
	}
	readAddress(t, &d)
	if d.OwnAgent {
		d.Deposit, d.PerActionCap, d.DailyCap = new(big.Int), new(big.Int), new(big.Int)
		for _, key := range mandateKeys {
			if t.get(key) != nil {
				t.fail(key, "is for Sealbook's agent, and this desk has own_agent = true")
			}
		}
		return d
	}
	d.Mode = t.choice("mode", "paper", "shadow", "ask_first", "on_its_own")
	d.Strategy = t.choice("strategy", "rebalance", "thesis")
	d.Thesis = strings.TrimSpace(t.text("thesis", ""))
	d.Vault = t.flag("vault", false)
	d.Deposit = t.usdg("deposit", big.NewInt(1000e6))
	d.Limits = readLimits(t.table("limits"))
	d.Model = readModel(t.table("model"), model)
	if utf8.RuneCountInString(d.Thesis) > maxThesis {
		t.fail("thesis", "is longer than %d characters", maxThesis)
	}
	if d.Vault && c.Chain.Vault.IsZero() {
		t.fail("vault", "the chain has none; give its address as chain.vault")
	}
	readCaps(t, &d)
	c.readHoldings(t, &d)
	return d
}

func readAddress(t *table, d *Desk) {
	generated := t.address("paper_address", base.Address{})
	if d.OwnAgent && t.get("deployer") != nil {
		d.Deployer = t.address("deployer", base.Address{})
		d.Owner = t.address("owner", NoOwner)
		if d.Owner == d.Deployer {
			t.fail("owner", "must be another address than the operator's")
		}
		generated = keys.FirstContract(d.Deployer)
	}
	d.Address = t.address("address", generated)
	d.Deployed = t.text("address", "") != ""
	if d.Address.IsZero() {
		t.fail(d.addressKey(), "is missing; a desk with no contract needs a made-up address, such as %q", NewAddress().String())
	}
}

func (d *Desk) addressKey() string {
	if d.Deployed {
		return "address"
	}
	if d.DeploysItself() {
		return "deployer"
	}
	return "paper_address"
}

// A deskIndex has the names of the desks read so far, by name in lower case and by address.
type deskIndex struct {
	names     map[string]string
	addresses map[base.Address]string
}

// add notes a mistake if an earlier desk has the same name or address.
func (x deskIndex) add(t *table, d Desk) {
	name := strings.ToLower(d.Name)
	if other, taken := x.names[name]; taken {
		t.fail("name", "another desk is named %q", other)
	} else if other, taken := x.addresses[d.Address]; taken && d.DeploysItself() {
		t.fail("deployer", "is %q's already, and a key creates one Desk: run `sealbook init --own-agent` in another folder", other)
	} else if taken && !d.Address.IsZero() {
		t.fail(d.addressKey(), "is %q's already; a copied desk needs a paper_address of its own, such as %q", other, NewAddress().String())
	} else {
		x.names[name], x.addresses[d.Address] = d.Name, d.Name
	}
}

func readCaps(t *table, d *Desk) {
	perAction, daily := ProposeCaps(d.Deposit)
	d.PerActionCap, d.DailyCap = t.usdg("per_action_cap", perAction), t.usdg("daily_cap", daily)
	if d.PerActionCap.Cmp(d.DailyCap) > 0 {
		t.fail("per_action_cap", "%s is more than daily_cap, %s", usdg(d.PerActionCap), usdg(d.DailyCap))
	} else if d.PerActionCap.Cmp(d.Limits.MinTrade) < 0 {
		t.fail("per_action_cap", "%s is under the smallest trade, %s", usdg(d.PerActionCap), usdg(d.Limits.MinTrade))
	}
}

// readHoldings puts the assets in the chain's order, so that moving a line does not make a new mandate.
func (c *Config) readHoldings(t *table, d *Desk) {
	add := func(t *table, key, symbol string, targetBps int64) {
		i := findAsset(c.Chain.Assets, symbol)
		switch {
		case i < 0:
			t.fail(key, "the chain has no asset %q; it has %s", symbol, symbols(c.Chain.Assets))
		case findAsset(d.Assets, symbol) >= 0:
			t.fail(key, "names %s twice", symbol)
		default:
			asset := c.Chain.Assets[i]
			asset.TargetBps = targetBps
			d.Assets = append(d.Assets, asset)
		}
	}
	listed, targets := t.texts("assets"), t.table("targets")
	var sum int64
	for _, symbol := range targets.keys() {
		bps := targets.percent(symbol, 0, 100)
		if sum += bps; bps > d.Limits.MaxWeightBps {
			targets.fail(symbol, "%s%% is more than limits.max_weight_pct, %s%%", percent(bps), percent(d.Limits.MaxWeightBps))
		}
		add(targets, symbol, symbol, bps)
	}
	key := "targets"
	switch {
	case d.Strategy == "thesis":
		if key = "assets"; t.has("targets") {
			t.fail("targets", "under a thesis the model names the targets; list what it may hold in `assets`")
			return
		}
		for _, symbol := range listed {
			add(t, "assets", symbol, 0)
		}
		if len(listed) == 0 {
			t.fail("assets", `is missing; list what the model may hold, such as ["SPY", "QQQ"]`)
		}
		if d.Thesis == "" {
			t.fail("thesis", "is missing; say in your own words what the model is to aim for")
		}
	case t.has("assets"):
		t.fail("assets", "is for a thesis; under rebalance, give each asset its weight in [desk.targets]")
	case len(targets.values) == 0:
		t.fail("targets", "is missing; give each asset its weight in percent, such as SPY = 30")
	case sum > 10_000-d.Limits.MinCashBps:
		t.fail("targets", "add up to %s%%, which leaves less cash than limits.min_cash_pct, %s%%", percent(sum), percent(d.Limits.MinCashBps))
	}
	if len(d.Assets) > maxAssets {
		t.fail(key, "a desk holds at most %d assets", maxAssets)
	}
	slices.SortFunc(d.Assets, func(a, b record.Asset) int {
		return findAsset(c.Chain.Assets, a.Symbol) - findAsset(c.Chain.Assets, b.Symbol)
	})
}

func readLimits(t *table) record.Limits {
	const month = 30 * 24 * 60
	l := record.DefaultLimits()
	l.ToleranceBps = t.percent("tolerance_pct", l.ToleranceBps, 100)
	l.MaxWeightBps = t.percent("max_weight_pct", l.MaxWeightBps, 100)
	l.MinCashBps = t.percent("min_cash_pct", l.MinCashBps, 100)
	l.LossStopBps = t.percent("loss_stop_pct", l.LossStopBps, 100)
	l.MaxCostBps = t.percent("max_cost_pct", l.MaxCostBps, 100)
	l.MaxGapBps = t.percent("max_gap_pct", l.MaxGapBps, 100)
	l.MaxSpotDriftBps = t.percent("max_spot_drift_pct", l.MaxSpotDriftBps, 100)
	l.SlippageBps = t.percent("slippage_pct", l.SlippageBps, 8)
	l.MinTrade = t.usdg("min_trade", l.MinTrade)
	l.LargeAction = t.usdg("large_action", l.LargeAction)
	l.MinSweep = t.usdg("min_sweep", l.MinSweep)
	l.RepeatMinutes = t.integer("repeat_minutes", l.RepeatMinutes, 0, month)
	l.ApprovalMinutes = t.integer("approval_minutes", l.ApprovalMinutes, 5, month)
	l.DailyTurnoverBps = t.percent("daily_turnover_pct", l.DailyTurnoverBps, 1000)
	l.MaxImpactBps = t.percent("max_impact_pct", l.MaxImpactBps, 100)
	l.QuestionMinutes = t.integer("question_minutes", l.QuestionMinutes, 5, month)
	if l.LossStopBps == 0 {
		t.fail("loss_stop_pct", "must be more than 0; 100 turns the stop off")
	}
	return l
}

func symbols(assets []record.Asset) string {
	var all []string
	for _, a := range assets {
		all = append(all, a.Symbol)
	}
	return strings.Join(all, ", ")
}

func usdg(units *big.Int) string { return base.FormatDecimal(units, base.USDGDecimals) }

func percent(bps int64) string { return base.FormatDecimal(big.NewInt(bps), 2) }
