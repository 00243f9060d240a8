// Package evidence does all of the verifier's reading, of published files and of
// RPCs. It decides nothing: what it gives is for package judge. An error here
// says that something could not be read, which is never evidence of a fault.
package evidence

import (
	"context"
	"errors"
	"strconv"

	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rpcs"
)

// A Chain is read through every RPC in use. Its methods give an answer only if
// all of them give the same.
type Chain struct {
	*rpcs.Set
	// Nodes are the same RPCs one by one, for reads that some can serve and others cannot.
	Nodes []*Node
}

// A ChainError says that an RPC is not known to be on the wanted chain.
type ChainError struct{ Err error }

func (e *ChainError) Error() string { return e.Err.Error() }
func (e *ChainError) Unwrap() error { return e.Err }

// Connect picks a chain's RPCs, and sends nothing yet. For long work they are
// patient, and wait through an outage. The Chain is never nil.
func Connect(transport evm.Transport, chainID uint64, reader, offered []string, patient bool) (*Chain, error) {
	set, err := rpcs.Choose(transport, chainID, reader, offered)
	c := &Chain{Set: set}
	for i, client := range set.Clients {
		if patient {
			set.Clients[i] = client.Patient()
		}
		c.Nodes = append(c.Nodes, &Node{client: set.Clients[i], known: set.Known})
	}
	if err != nil {
		return c, &ChainError{err}
	}
	return c, nil
}

// Reach asks each RPC which chain it is on.
func (c *Chain) Reach(ctx context.Context) error {
	return c.Agree("", func(_ int, client *evm.Client) (string, error) {
		return "", rpcs.OnChain(client, client.Do(ctx, rpcs.ChainIDRequest), c.ChainID)
	})
}

// agreeOnChain is Agree for questions that start with the chain's id. A
// *ChainError from any RPC comes before every other error.
func (c *Chain) agreeOnChain(about string, ask func(i int, client *evm.Client) (digest string, err error)) error {
	errs := make([]error, len(c.Clients))
	err := c.Agree(about, func(i int, client *evm.Client) (digest string, _ error) {
		digest, errs[i] = ask(i, client)
		return digest, errs[i]
	})
	for _, err := range errs {
		if IsChainError(err) {
			return err
		}
	}
	return err
}

// IsChainError reports whether err is a *ChainError.
func IsChainError(err error) bool {
	_, ok := err.(*ChainError) //nolint:errorlint // it is never wrapped, and errors.As needs reflection
	return ok
}

// batchOnChain sends requests together with the question of the RPC's chain.
func (c *Chain) batchOnChain(ctx context.Context, client *evm.Client, requests ...evm.Request) ([]evm.Result, error) {
	answers, err := client.Batch(ctx, append([]evm.Request{rpcs.ChainIDRequest}, requests...)...)
	if err == nil {
		err = rpcs.OnChain(client, answers[0], c.ChainID)
	}
	if err != nil {
		return nil, &ChainError{err}
	}
	return answers[1:], nil
}

// rpcError says what an RPC does or lacks.
func rpcError(client *evm.Client, does string) error {
	return errors.New("the RPC at " + client.Name() + " " + does)
}

func eventDigest(e *evm.Event) string {
	return utoa(e.Seq) + e.DecisionHash.String() + e.TxHash.String() + e.BlockHash.String() + e.Kind.String() + e.Token.String() +
		e.In.Text(10) + " " + e.Out.Text(10) + " " + e.FeedPrice.Text(10)
}

func utoa(n uint64) string { return strconv.FormatUint(n, 10) }

// Disagreement says that RPC i does not answer as the first does.
func (c *Chain) Disagreement(i int, about string) error {
	return &rpcs.Disagreement{First: c.Clients[0].Name(), Second: c.Clients[i].Name(), About: about}
}
