package devnet

import (
	"cmp"
	"crypto/ecdsa"
	"errors"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/txpool"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/holiman/uint256"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/shared/base"
)

// An Intake is what the sequencer does with a transaction that arrives over RPC.
type Intake int

// The intakes.
const (
	MineAtOnce Intake = iota // in a block of its own, before the RPC answers
	Hold                     // until the intake changes; a dearer one with the same nonce replaces it
	Drop                     // without a trace, though the RPC answers with its hash
)

var errClosed = errors.New("the local chain has stopped")

// SetIntake changes what becomes of transactions. MineAtOnce also mines those
// held, and Drop loses them. It does not affect Send.
func (c *Chain) SetIntake(intake Intake) {
	c.locked(func() {
		c.intake = intake
		if intake == MineAtOnce {
			slices.SortStableFunc(c.held, func(a, b *types.Transaction) int { return cmp.Compare(a.Nonce(), b.Nonce()) })
			for _, tx := range c.held {
				_ = c.mineOne(tx) // one that is no longer valid is lost, as on any chain
			}
		}
		if intake != Hold {
			c.held = nil
		}
	})
}

func (c *Chain) accept(tx *types.Transaction) error {
	if _, err := types.Sender(c.signer, tx); err != nil {
		return err
	}
	if tx.Type() > types.DynamicFeeTxType {
		return types.ErrTxTypeNotSupported
	}
	err := errClosed
	c.locked(func() {
		switch c.intake {
		case MineAtOnce:
			err = c.mineOne(tx)
		case Hold:
			err = c.hold(tx)
		case Drop:
			err = nil
		}
	})
	return err
}

func (c *Chain) mineOne(tx *types.Transaction) error {
	d := c.next()
	_, err := d.include(tx)
	if err == nil {
		d.mine()
	}
	return err
}

// hold keeps a transaction by the rules of go-ethereum's pool.
func (c *Chain) hold(tx *types.Transaction) error {
	from := c.sender(tx)
	if tx.Nonce() < c.next().state.GetNonce(from) {
		return core.ErrNonceTooLow
	}
	i := slices.IndexFunc(c.held, func(old *types.Transaction) bool { return old.Nonce() == tx.Nonce() && c.sender(old) == from })
	switch {
	case i < 0:
		c.held = append(c.held, tx)
	case c.held[i].Hash() == tx.Hash():
		return txpool.ErrAlreadyKnown
	case !tenthMore(tx.GasFeeCap(), c.held[i].GasFeeCap()) || !tenthMore(tx.GasTipCap(), c.held[i].GasTipCap()):
		return txpool.ErrReplaceUnderpriced
	default:
		c.held[i] = tx
	}
	return nil
}

func tenthMore(price, old *big.Int) bool {
	return new(big.Int).Mul(price, big.NewInt(10)).Cmp(new(big.Int).Mul(old, big.NewInt(11))) >= 0
}

// pendingNonce counts an account's held transactions too.
func (c *Chain) pendingNonce(from common.Address) (nonce uint64) {
	c.locked(func() {
		nonce = c.next().state.GetNonce(from)
		for slices.ContainsFunc(c.held, func(tx *types.Transaction) bool { return tx.Nonce() == nonce && c.sender(tx) == from }) {
			nonce++
		}
	})
	return nonce
}

// A Revert is a call's refusal. Its text is contracts.Reason's, such as "OverDailyCap".
type Revert string

func (r Revert) Error() string { return "reverted: " + string(r) }

// Call gives what a transaction would return if it were sent now, or its Revert.
// To the zero address, it tries a creation.
func (c *Chain) Call(from, to base.Address, data []byte) (out []byte, err error) {
	err = errClosed
	c.locked(func() { out, err = c.next().try(from, to, data) })
	return out, err
}

func (d *draft) try(from, to base.Address, data []byte) ([]byte, error) {
	free := new(uint256.Int)
	message := &core.Message{
		From: common.Address(from), Data: data, GasLimit: blockGas / 2,
		Value: free, GasPrice: free, GasFeeCap: free, GasTipCap: free,
	}
	if !to.IsZero() {
		message.To = (*common.Address)(&to)
	}
	d.evm.Config.NoBaseFee = true
	result, err := core.ApplyMessage(d.evm, message.SkipNonceCheck().SkipEOACheck(), d.gas)
	if err != nil {
		return nil, err
	}
	if result.Failed() {
		return nil, Revert(contracts.Reason(result.Revert()))
	}
	return result.ReturnData, nil
}

// Send signs a transaction and mines it, whatever the intake. To the zero
// address, it creates a contract. One that reverts is mined too, and gives both
// its receipt and a Revert. The key needs ETH: see Fund.
func (c *Chain) Send(key *ecdsa.PrivateKey, to base.Address, data []byte) (receipt *types.Receipt, err error) {
	err = errClosed
	c.locked(func() {
		d := c.next()
		if receipt, err = d.include(d.sign(key, to, nil, data)); err != nil {
			return
		}
		if receipt.Status != types.ReceiptStatusSuccessful {
			_, err = c.draftOn(c.head(), d.header.Time, d.header.BaseFee).try(AddressOf(key), to, data)
			err = cmp.Or(err, error(Revert("")))
		}
		d.mine()
		receipt = c.eth.BlockChain().GetReceiptsByHash(c.head().Hash())[0]
	})
	return receipt, err
}
