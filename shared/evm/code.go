package evm

import (
	"slices"

	"github.com/sealbook/sealbook/shared/base"
)

// deskCodeHashes are the Keccak-256 of the runtime code of every released
// Desk. A release may add to the list, and never takes from it.
var deskCodeHashes = []string{
	"0xa716b67ffebd54c913191c6794a3038197773888ea5dad610bbfde43292459cc",
}

// IsDeskCode reports whether runtime code is that of a released Desk.
func IsDeskCode(code []byte) bool {
	return slices.Contains(deskCodeHashes, base.Keccak(code).String())
}

// IsShijimaCode reports whether runtime code is an EIP-1167 clone of one of
// Shijima's desks on this chain.
func (c *Chain) IsShijimaCode(code []byte) bool {
	return slices.ContainsFunc(c.Shijima, func(implementation base.Address) bool {
		return base.Hex(code) == "0x363d3d373d3d3d363d73"+implementation.String()[2:]+"5af43d82803e903d91602b57fd5bf3"
	})
}

// Asset gives the chain's asset with this token, or nil.
func (c *Chain) Asset(token base.Address) *Asset {
	for i := range c.Assets {
		if c.Assets[i].Token == token {
			return &c.Assets[i]
		}
	}
	return nil
}
