package engine

import (
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
)

// DeskRefusals is the part of the gate that must agree with the contract. It gives the codes, space-separated.
func DeskRefusals(side string, in, out, feedPrice *big.Int, feedAt, now base.Time, perActionCap, dailyCap, spent *big.Int) string {
	return deskRefusals(side, in, out, feedPrice, feedAt, now, &funds{perActionCap: perActionCap, dailyCap: dailyCap, spent: spent}).codes()
}
