package transact

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
)

// The gas limits to expect before a transaction has been estimated.
const (
	TradeGas = 650_000
	SealGas  = 100_000
	// DeployGas is for a Desk with no assets.
	DeployGas = 4_000_000
)

// SwapMargin is added to a trade's gas limit, because a swap in a later block
// than its estimate may also have to write an observation to the pool's oracle.
const SwapMargin = 100_000

const (
	// About what a checkpoint burns, where the chain adds no charge for its data.
	sealGasUsed = 36_000
	// A balance is low once it is under what a node demands for this many trades.
	lowTrades = 10
)

// GasLimit leaves room above an estimate. Only the gas that is used is paid for.
func GasLimit(estimate uint64) uint64 { return estimate + estimate/3 }

// Required is the balance that a node demands for a gas limit at the going fee.
// It is several times what the transaction then costs.
func Required(gasLimit, baseFee uint64) *big.Int { return GuessFee(baseFee).Required(gasLimit) }

// IsLow reports whether an operator's balance should be topped up soon.
func IsLow(balance *big.Int, baseFee uint64) bool {
	return balance.Cmp(Required(lowTrades*TradeGas, baseFee)) < 0
}

// SealCost is about what one checkpoint costs, in wei.
func SealCost(baseFee uint64) *big.Int {
	price := new(big.Int).SetUint64(baseFee)
	return price.Add(price, GuessFee(baseFee).Tip).Mul(price, big.NewInt(sealGasUsed))
}

// ErrLowGas marks an account whose balance is less than a node demands.
var ErrLowGas = errors.New("too little for gas")

// CheckBalance gives [ErrLowGas], and says what to send where, if a balance is less than required.
func CheckBalance(account base.Address, chainID uint64, balance, required *big.Int) error {
	if balance.Cmp(required) >= 0 {
		return nil
	}
	return fmt.Errorf("%s has %s, which is %w: send it at least %s on chain %d",
		account, ExactETH(balance), ErrLowGas, ETH(new(big.Int).Sub(required, balance)), chainID)
}

// ETH writes an amount of wei for a person, rounded up to two figures.
func ETH(wei *big.Int) string {
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(len(wei.String())-2, 0))), nil)
	rounded := new(big.Int).Neg(wei)
	rounded.Div(rounded, unit).Mul(rounded, unit).Neg(rounded)
	return ExactETH(rounded)
}

// ExactETH writes an amount of wei for a person.
func ExactETH(wei *big.Int) string { return base.FormatDecimal(wei, 18) + " ETH" }
