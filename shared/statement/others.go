package statement

import (
	"context"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/statement/internal/evidence"
	"github.com/sealbook/sealbook/shared/statement/internal/explain"
)

// Others are the recognised Desks that were deployed by an address that has signed for one desk.
// An operator who runs several and shows only the winner leaves this trace, unless each has fresh keys.
type Others struct {
	Verdict Verdict
	Summary string
	ChainID uint64
	Desk    base.Address
	RPCs    []RPC
	// Signers and Desks are empty unless the verdict is Verified.
	Signers []Signer
	Desks   []Deployed
}

type (
	// A Signer is an address that has signed for the desk, with the number of transactions that it has ever sent.
	Signer = evidence.Signer
	// Deployed is a Desk that a signer created.
	Deployed = evidence.Deployed
)

// OthersLimit says what the search cannot show. It must stand beside the list.
const OthersLimit = explain.OthersLimit

// ReadOthers searches for a desk's others. Its target and its errors are those of [Read].
func ReadOthers(ctx context.Context, target string, o Options) (*Others, error) {
	s, from, err := open(ctx, target, &o)
	if err != nil {
		return nil, err
	}
	others := &Others{Verdict: Inconclusive, Summary: s.Summary, ChainID: s.ChainID, Desk: s.Desk}
	if from == nil {
		return others, nil
	}
	others.RPCs = sources(from.RPCs)
	e, found, err := evidence.ReadOthers(ctx, from, evidence.Options{OnProgress: o.progress})
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		others.Summary = rpcs.Sentence(err)
	case found == nil:
		others.Summary = explain.NoStatement(e, s.Desk, s.ChainID)
	default:
		others.Verdict, others.Summary = Verified, explain.Others(found)
		others.Signers, others.Desks = found.Signers, found.Desks
	}
	return others, nil
}

// JSON is the result in canonical JSON.
func (o *Others) JSON() []byte { return o.value().Bytes() }

func (o *Others) value() (null canon.Value) {
	if o == nil {
		return null
	}
	var signers, desks []canon.Value
	for _, s := range o.Signers {
		signers = append(signers, canon.Object("address", s.Address, "transactions", s.Transactions))
	}
	for _, d := range o.Desks {
		desks = append(desks, canon.Object("desk", d.Desk, "deployer", d.Deployer, "nonce", d.Nonce))
	}
	return canon.Object(
		"verdict", string(o.Verdict), "summary", o.Summary, "limit", OthersLimit,
		"chainId", only(o.ChainID != 0, o.ChainID), "desk", address(o.Desk), "rpcs", rpcValues(o.RPCs),
		"signers", signers, "desks", desks,
	)
}
