// Package contracts holds the Desk contract, compiled from Desk.sol, and turns
// calls to it into bytes and its answers back. It talks to no chain.
package contracts

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/sealbook/sealbook/shared/base"
)

//go:embed Desk.artefact.json
var artefact []byte

type compiled struct {
	ABI      abi.ABI
	Bytecode hexutil.Bytes
}

var desk = sync.OnceValue(func() *compiled {
	var file struct{ Desk compiled }
	if err := json.Unmarshal(artefact, &file); err != nil {
		panic(err)
	}
	return &file.Desk
})

// A Setup is what a Desk is created with. One that only seals needs just the two roles.
type Setup struct {
	Owner, Operator        base.Address
	USDG, Router, Vault    base.Address // Vault may be zero
	PerActionCap, DailyCap *big.Int     // in USDG's smallest unit; nil is zero
	Assets                 []Asset
}

// An Asset is a token to list, with its feed and the fee tier of its pool.
type Asset struct {
	Token, Feed base.Address
	FeeTier     int64
}

// Deploy is the data of the transaction that creates a Desk.
func Deploy(s Setup) []byte {
	type tuple struct {
		Token, Feed base.Address
		Fee         *big.Int
	}
	assets := make([]tuple, len(s.Assets))
	for i, a := range s.Assets {
		assets[i] = tuple{a.Token, a.Feed, big.NewInt(a.FeeTier)}
	}
	args := Pack("", s.Owner, s.Operator, s.USDG, s.Router, s.Vault, orZero(s.PerActionCap), orZero(s.DailyCap), assets)
	return slices.Concat(desk().Bytecode, args)
}

func orZero(n *big.Int) *big.Int {
	if n == nil {
		return new(big.Int)
	}
	return n
}

// Pack is the data of a call to one of the Desk's functions. Arguments are
// base.Address, base.Hash and, for every number, *big.Int. It panics if they do
// not fit the function.
func Pack(function string, args ...any) []byte {
	data, err := desk().ABI.Pack(function, args...)
	if err != nil {
		panic(fmt.Sprintf("contracts: %s: %v", function, err))
	}
	return data
}

// Unpack reads what a function returned into results, one pointer for each
// value: *base.Address, *[]base.Address, *base.Hash, *bool, *uint64 for seq,
// and **big.Int for other numbers.
func Unpack(function string, data []byte, results ...any) error {
	var into any = &results
	if len(results) == 1 {
		into = results[0]
	}
	if err := desk().ABI.UnpackIntoInterface(into, function, data); err != nil {
		return fmt.Errorf("not a Desk's answer to %s(): %w", function, err)
	}
	return nil
}

// Reason names why a call reverted, from its revert data: one of the Desk's
// errors, such as "OverDailyCap", or the message of a contract that it called.
// It is "" when the data says neither.
func Reason(data []byte) string {
	if len(data) < 4 {
		return ""
	}
	if known, err := desk().ABI.ErrorByID([4]byte(data)); err == nil {
		return known.Name
	}
	message, _ := abi.UnpackRevert(data) // "" on an error
	return message
}
