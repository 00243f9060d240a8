package agent

import (
	"context"
	"fmt"
	"math/big"

	"github.com/jackc/pgx/v5"

	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	contract "github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rules"
)

// tryVault makes a vault move as a call at the look's block. No view says
// whether it would work: Morpho's vault quotes a redemption while its cash is lent out.
func (l *look) tryVault(ctx context.Context, move *rules.Move) (string, error) {
	trial := contract.At(l.address).Move(contract.Move{
		Kind: actions[move.Side], AmountIn: move.AmountIn, MinOut: new(big.Int),
		Deadline: (l.view.Block.Time + base.Hour).Unix(),
	}, l.view.Block.Hash)
	message := transact.Message{From: l.operator, To: trial.To, Data: trial.Data}
	request := evm.Request{Method: "eth_call", Params: []any{message.JSON(), evm.At(l.view.Block.Number)}}
	reply, err := l.agent.market.RPC.Do(ctx, request).Reply()
	switch {
	case err != nil:
		return "", fmt.Errorf("trying a vault move: %w", err)
	case reply.OK:
		return "", nil
	case move.Side == rules.SideSweep:
		return "The vault refuses a deposit of " + usdg(move.AmountIn) + ", so that cash stays in the Desk. Each look tries again.", nil
	}
	return "The vault cannot pay out " + base.FormatUSDG(move.ExpectedOut) + " now, most likely because its cash is lent out. " +
		"Buys wait for it, sales go on, and each look tries again. " +
		"To buy sooner, deposit USDG, or set vault = false in the config.", nil
}

// checkVault tells the owner when the vault begins to refuse, and when that has ended.
func (l *look) checkVault(ctx context.Context, tx pgx.Tx) error {
	withheld := l.report.Withheld
	if l.loop.Stopped != "" {
		return nil // nothing was tried
	}
	n := l.notice(notify.VaultRecovered, 0, "no longer waits for its vault.")
	if withheld != "" {
		n = l.notice(notify.VaultRefusing, 0, "waits for its vault. %s", withheld)
	}
	return l.agent.outbox.SetAlarm(ctx, tx, notify.VaultRefusing, l.address, withheld != "", n)
}
