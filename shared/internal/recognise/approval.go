package recognise

import (
	"context"
	"slices"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// ApprovalCaveat names the caveat that an [Approval] gives.
const ApprovalCaveat = "foreign_approval"

// An Approval lets a spender take a desk's tokens. A genuine Desk gives one only
// to its router or its vault, but whatever ran at its address before it, such as
// a rigged constructor, may have given one to anybody.
type Approval struct {
	Token, Spender base.Address
	TxHash         base.Hash
}

func (a *Approval) String() string {
	return "In transaction " + a.TxHash.String() + ", this desk let " + a.Spender.String() + " spend its token " + a.Token.String() +
		". A genuine Desk never does that, so someone other than its owner may be able to take its money."
}

var approvalTopic = base.Keccak([]byte("Approval(address,address,uint256)"))

// FindApproval searches each token's logs, from one block through another,
// for an approval by the desk to any but its own spenders. It gives nil if there is none.
func FindApproval(ctx context.Context, client *evm.Client, desk base.Address, tokens, ownSpenders []base.Address, from, through uint64) (*Approval, error) {
	var found *Approval
	for _, token := range tokens {
		if token.IsZero() {
			continue
		}
		filter := evm.Filter{Address: token, Topics: []base.Hash{approvalTopic, evm.AddressWord(desk)}, From: from, To: through}
		err := client.ScanLogs(ctx, filter, func(_ evm.Filter, logs []evm.Log) error {
			for _, log := range logs {
				if len(log.Topics) != 3 || log.Removed || log.Address != token || !slices.Equal(log.Topics[:2], filter.Topics) {
					continue
				}
				// Anyone can make a token log an approval of nothing, by spending nothing.
				spender, amount := base.Address(log.Topics[2][12:]), evm.Reply{OK: true, Data: log.Data}.Word(0)
				if found == nil && !amount.IsZero() && !slices.Contains(ownSpenders, spender) {
					found = &Approval{token, spender, log.TxHash}
				}
			}
			return nil
		})
		if found != nil {
			return found, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, nil
}
