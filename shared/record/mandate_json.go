package record

import (
	"errors"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shapes"
)

// maxAssets bounds the work that a mandate can ask of whoever replays it.
const maxAssets = 256

// Fingerprint is the Keccak-256 of [Mandate.Bytes].
func (m *Mandate) Fingerprint() base.Hash { return base.Keccak(m.Bytes()) }

// Bytes is the mandate in canonical form, as it is published.
func (m *Mandate) Bytes() []byte {
	usdg := func(amount *big.Int) any {
		if amount == nil {
			return nil
		}
		return base.FormatDecimal(amount, base.USDGDecimals)
	}
	optional := func(a base.Address) any {
		if a.IsZero() {
			return nil
		}
		return a
	}
	var assets []canon.Value
	for _, a := range m.Assets {
		assets = append(assets, canon.Object("symbol", a.Symbol, "token", a.Token, "pool", a.Pool, "feed", a.Feed, "feeTier", a.FeeTier, "targetBps", a.TargetBps))
	}
	limits := []any{"minTradeUsdg", usdg(m.Limits.MinTrade), "largeActionUsdg", usdg(m.Limits.LargeAction), "minSweepUsdg", usdg(m.Limits.MinSweep)}
	for _, figure := range m.Limits.figures() {
		limits = append(limits, figure.key, *figure.value)
	}
	var thesis, paper any
	if m.Thesis != "" {
		thesis = m.Thesis
	}
	if p := m.Paper; p != nil {
		paper = canon.Object("startUsdg", usdg(p.Start), "perActionCapUsdg", usdg(p.PerActionCap), "dailyCapUsdg", usdg(p.DailyCap))
	}
	return canon.Object("v", 1, "version", m.Version, "chainId", m.ChainID, "desk", m.Desk, "name", m.Name,
		"strategy", m.Strategy, "mode", m.Mode, "thesis", thesis, "usdg", m.USDG, "quoter", m.Quoter,
		"ethUsdFeed", optional(m.EthUsdFeed), "vault", optional(m.Vault), "assets", assets, "limits", canon.Object(limits...), "paper", paper).Bytes()
}

type figure struct {
	key   string
	value *int64
}

func (l *Limits) figures() []figure {
	return []figure{
		{"toleranceBps", &l.ToleranceBps}, {"maxWeightBps", &l.MaxWeightBps}, {"minCashBps", &l.MinCashBps}, {"lossStopBps", &l.LossStopBps},
		{"maxCostBps", &l.MaxCostBps}, {"maxGapBps", &l.MaxGapBps}, {"maxSpotDriftBps", &l.MaxSpotDriftBps}, {"slippageBps", &l.SlippageBps},
		{"repeatMinutes", &l.RepeatMinutes}, {"approvalMinutes", &l.ApprovalMinutes}, {"dailyTurnoverBps", &l.DailyTurnoverBps},
		{"maxImpactBps", &l.MaxImpactBps}, {"questionMinutes", &l.QuestionMinutes},
	}
}

// ParseMandate reads a mandate of Sealbook's own agent, and refuses one that the rules cannot follow.
func ParseMandate(data []byte) (*Mandate, error) {
	v, err := canon.Parse(data)
	if err == nil {
		err = shapes.Mandate.Err(v)
	}
	if err != nil {
		return nil, err
	}
	integer := func(v canon.Value) int64 {
		n, _ := v.Int()
		return n
	}
	address := func(v canon.Value) base.Address {
		a, _ := base.ParseAddress(v.Str())
		return a
	}
	usdg := func(v canon.Value, key string) *big.Int {
		if v.Get(key).IsNull() {
			return nil
		}
		amount, bad := base.ParseDecimal(v.Get(key).Str(), base.USDGDecimals)
		if bad != nil {
			err = errors.New(key + ": " + bad.Error())
		}
		return amount
	}
	limits := v.Get("limits")
	m := &Mandate{
		Version: integer(v.Get("version")), ChainID: uint64(integer(v.Get("chainId"))), Desk: address(v.Get("desk")),
		Name: v.Get("name").Str(), Strategy: v.Get("strategy").Str(), Mode: v.Get("mode").Str(), Thesis: v.Get("thesis").Str(),
		USDG: address(v.Get("usdg")), Quoter: address(v.Get("quoter")), EthUsdFeed: address(v.Get("ethUsdFeed")), Vault: address(v.Get("vault")),
		Limits: Limits{MinTrade: usdg(limits, "minTradeUsdg"), LargeAction: usdg(limits, "largeActionUsdg"), MinSweep: usdg(limits, "minSweepUsdg")},
	}
	for _, figure := range m.Limits.figures() {
		*figure.value = integer(limits.Get(figure.key))
	}
	for _, a := range v.Get("assets").Items() {
		m.Assets = append(m.Assets, Asset{a.Get("symbol").Str(), address(a.Get("token")), address(a.Get("pool")), address(a.Get("feed")),
			integer(a.Get("feeTier")), integer(a.Get("targetBps"))})
	}
	if p := v.Get("paper"); !p.IsNull() {
		m.Paper = &Paper{usdg(p, "startUsdg"), usdg(p, "perActionCapUsdg"), usdg(p, "dailyCapUsdg")}
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// check finds what a schema cannot state.
func (m *Mandate) check() error {
	switch {
	case (m.Paper != nil) != (m.Mode == "paper"):
		return errors.New("paper: must be given in paper mode, and in no other")
	case m.Paper != nil && !m.Vault.IsZero():
		return errors.New("vault: a paper book has none")
	case m.Vault == m.USDG:
		return errors.New("usdg: must be set, and differ from the vault")
	case m.Limits.MinTrade.Sign() == 0 || m.Limits.MinSweep.Sign() == 0:
		return errors.New("limits: the smallest trade and the smallest sweep must be above zero")
	case len(m.Assets) > maxAssets:
		return errors.New("assets: there are more than 256")
	}
	for i, a := range m.Assets {
		twice := a.Token == m.USDG || a.Token == m.Vault
		for _, earlier := range m.Assets[:i] {
			twice = twice || a.Symbol == earlier.Symbol || a.Token == earlier.Token
		}
		if twice {
			return errors.New("assets: the symbol or the token of " + a.Token.String() + " is used twice")
		}
	}
	return nil
}
