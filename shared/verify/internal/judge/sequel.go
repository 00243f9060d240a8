package judge

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
)

// UnconfirmedSwap is a price that differs from its pool's last swap in the RPC's
// logs, where nothing shows that the logs lack no later one.
type UnconfirmedSwap struct{ *ComparedPrices }

// ConfirmSwaps keeps a fault that was found in the pools' logs only if what came
// next in one of those pools started from the logs' price, and not from the record's.
func ConfirmSwaps(prices Finding, sequel func(*PriceFault) *evidence.Sequel) Finding {
	compared, ok := prices.Cause.(*ComparedPrices)
	if !ok || prices.Grade != Failed {
		return prices
	}
	for i := range compared.Faults {
		f := &compared.Faults[i]
		if next := sequel(f); next != nil && startsFrom(next, f.ActualRoot) && (f.StatedRoot == nil || !startsFrom(next, f.StatedRoot)) {
			return prices
		}
	}
	return Inconclusive.With(UnconfirmedSwap{compared})
}

// startsFrom reports whether a swap paid out what it would from this sqrtPriceX96.
// It is false for one that crossed into other liquidity, which shows nothing.
func startsFrom(next *evidence.Sequel, root *big.Int) bool {
	if next.Liquidity == nil {
		return next.Root.Cmp(root) == 0
	}
	// The pool pays out L·Δ√P of its second token as the price falls, and L·Δ(1/√P) of its first as it rises.
	want, paid := new(big.Int).Sub(root, next.Root), next.Amount1
	if want.Mul(want, next.Liquidity); want.Sign() >= 0 {
		want.Rsh(want, 96)
	} else if paid = next.Amount0; root.Sign() > 0 {
		want.Neg(want).Lsh(want, 96).Quo(want, root).Quo(want, next.Root)
	}
	// The pool rounds down by under a unit at each of a swap's steps.
	const steps = 16
	return paid.Sign() < 0 && want.Add(want, paid).CmpAbs(big.NewInt(steps)) <= 0
}
