package seal

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

const (
	// leastFunding is 0.001 ETH in wei, which is about the least that an exchange sends.
	leastFunding = 1e15
	// An operator is asked to hold gas for this many seals, and is low on it under lowSeals.
	sealsToFund = 100
	lowSeals    = 20
)

// A Funding says what to send where, so that the operator can pay for gas.
type Funding struct {
	Operator base.Address
	Wei      *big.Int
	ChainID  uint64
}

func newFunding(operator base.Address, chainID uint64, required *big.Int) Funding {
	f := Funding{Operator: operator, Wei: big.NewInt(leastFunding), ChainID: chainID}
	if required.Cmp(f.Wei) > 0 {
		f.Wei = required
	}
	return f
}

// String is a line for people and for scripts, which starts with "fund: " and the address.
func (f Funding) String() string {
	chain := fmt.Sprint("chain ", f.ChainID)
	if builtIn := evm.BuiltInChain(f.ChainID); builtIn != nil {
		chain = builtIn.Name + " (" + chain + ")"
	}
	return fmt.Sprintf("fund: %s with %s on %s", f.Operator, transact.ETH(f.Wei), chain)
}

// FirstFunding is what a new desk's operator needs, to create its Desk and seal for a while. The least
// is ample at a built-in chain's usual fee. Any other RPC is asked for its fee, but is not waited for.
func FirstFunding(ctx context.Context, chain config.Chain, d *config.Desk) Funding {
	required := new(big.Int)
	if builtIn := evm.BuiltInChain(chain.ID); builtIn == nil || builtIn.RPC != chain.RPC {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		data := creation(d.Deployer, d.Owner).Data
		if quote, err := transact.ReadQuote(ctx, transport.RPC(chain.RPC), chain.ID, d.Deployer, len(data)); err == nil {
			required = quote.Required(firstGas)
		}
	}
	return newFunding(d.Deployer, chain.ID, required)
}

// A LowGasError is a [transact.ErrLowGas] with its cure.
type LowGasError struct {
	error
	Balance *big.Int
	Funding Funding
}

func (e *LowGasError) Unwrap() error { return e.error }

func requiredFor(quote transact.Quote, seals int64) *big.Int {
	return new(big.Int).Mul(quote.Required(transact.SealGas), big.NewInt(seals))
}

func paysFor(quote transact.Quote, seals int64) bool {
	return quote.Balance.Cmp(requiredFor(quote, seals)) >= 0
}

func (s *Sealer) lowGas(quote transact.Quote, purpose string, required *big.Int) *LowGasError {
	funding := newFunding(quote.From, s.sender.ChainID, required)
	return &LowGasError{Balance: quote.Balance, Funding: funding, error: fmt.Errorf("the operator %s has %s, which is %w, and cannot pay for %s: send it %s on chain %d",
		quote.From, transact.ExactETH(quote.Balance), transact.ErrLowGas, purpose, transact.ETH(funding.Wei), funding.ChainID)}
}

// withFunding adds the cure to the sender's own refusal for want of gas. Any other error is left as it is.
func (s *Sealer) withFunding(ctx context.Context, err error) error {
	if !errors.Is(err, transact.ErrLowGas) {
		return err
	}
	quote, quoteErr := s.quote(ctx, transact.SealSize)
	if quoteErr != nil {
		return err
	}
	return &LowGasError{err, quote.Balance, newFunding(quote.From, s.sender.ChainID, requiredFor(quote, sealsToFund))}
}

func (s *Sealer) quote(ctx context.Context, dataSize int) (transact.Quote, error) {
	return transact.ReadQuote(ctx, s.sender.RPC, s.sender.ChainID, keys.AddressOf(s.key), dataSize)
}
