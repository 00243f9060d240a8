package judge

import (
	"math/big"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
)

// A History is all that a desk's return is worked out from.
type History struct {
	Assets []Asset
	Steps  []Step
	// Times has the time of each step's block, but for dust.
	Times map[uint64]base.Time
	Now   base.Time
	// Benchmark may be empty.
	Benchmark Prices
}

// Held reports whether the desk has had any of an asset since it began to count.
func (h *History) Held(asset int) bool {
	for i := range h.Steps {
		if got := h.Steps[i].Received; got.Units != nil && got.Asset == asset {
			return true
		}
	}
	return false
}

// CheckPrices requires a price for everything that the desk ever held.
func CheckPrices(h *History) *Fault {
	for _, step := range h.Steps {
		for _, a := range [...]Amount{step.Sent, step.Received} {
			if asset := &h.Assets[a.Asset]; asset.Kind != Cash && len(asset.Prices) == 0 {
				return &Fault{Cause: NoPrice, Token: asset.Token}
			}
		}
	}
	return nil
}

// decidingTime is how long an agent may take between reading a block and dating its record.
const decidingTime = 10 * base.Minute

// Until gives the history as it was known at a time. Unless block is 0, it also
// leaves out what happened after that block in the last minutes before the time.
func (h *History) Until(t base.Time, block uint64) *History {
	then := *h
	then.Now, then.Benchmark = min(t, h.Now), h.Benchmark.Until(t)
	then.Assets = slices.Clone(h.Assets)
	for i := range then.Assets {
		then.Assets[i].Prices = h.Assets[i].Prices.Until(t)
	}
	for i := range h.Steps {
		at := h.Times[h.Steps[i].Block]
		if at > t || block != 0 && h.Steps[i].Block > block && at > t-decidingTime {
			then.Steps = h.Steps[:i]
			break
		}
	}
	return &then
}

func (h *History) hasVault() bool { return len(h.Assets) > vault && h.Assets[vault].Kind == Vault }

// nothing is an amount of zero for each asset.
func (h *History) nothing() []*big.Int { return slices.Repeat([]*big.Int{zero}, len(h.Assets)) }

// worth values an amount. Here and below, prices has the index of one price for each asset.
func (h *History) worth(a Amount, prices []int) *big.Int {
	switch asset := &h.Assets[a.Asset]; {
	case a.Units == nil || a.Units.Sign() == 0:
		return zero
	case asset.Kind == Cash:
		return mul(mul(a.Units, e12), e18)
	default:
		return mul(a.Units, asset.Prices[prices[a.Asset]].Value)
	}
}

// total values an amount of each asset.
func (h *History) total(held []*big.Int, prices []int) *big.Int {
	total := new(big.Int)
	for i, units := range held {
		total.Add(total, h.worth(Amount{i, units}, prices))
	}
	return most(total, zero)
}

// answersAt picks each feed's newest answer at a time, beside a given share price.
func (h *History) answersAt(t base.Time, others []int) []int {
	prices := slices.Clone(others)
	for i := range prices {
		if h.Assets[i].Kind == Token {
			prices[i] = h.Assets[i].Prices.last(t)
		}
	}
	return prices
}

// newest picks each asset's newest price.
func (h *History) newest() []int {
	prices := make([]int, len(h.Assets))
	for i := range prices {
		prices[i] = max(len(h.Assets[i].Prices)-1, 0)
	}
	return prices
}

// apply changes a list of amounts by what a step sent and received.
func apply(amounts []*big.Int, step *Step) {
	if a := step.Sent; a.Units != nil {
		amounts[a.Asset] = sub(amounts[a.Asset], a.Units)
	}
	if a := step.Received; a.Units != nil {
		amounts[a.Asset] = add(amounts[a.Asset], a.Units)
	}
}
