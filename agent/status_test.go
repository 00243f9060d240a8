package agent_test

import (
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi"

	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

func (r *rig) wantStatus(state, stopped string) (status ledger.StoredStatus) {
	r.Helper()
	r.must(ledger.New(r.db).View(r.Context(), r.desk.Address, func(view *ledger.View) (err error) {
		status, err = view.Status(r.Context())
		return err
	}))
	if status.State != state || !strings.HasSuffix(status.Stopped, stopped) || stopped == "" && status.Stopped != "" {
		r.Fatalf("the published status is %+v, want %s and %q", status, state, stopped)
	}
	return status
}

func TestThePublishedStateFollowsWhatAWalletDoes(t *testing.T) {
	r := newRig(t)
	r.look("ACTED")
	r.wantStatus("live", "")
	r.send(r.owner, "pause")
	r.look()
	r.wantStatus("paused", "")
	r.send(r.owner, "resume")
	r.send(r.owner, "setOperator", base.Address{})
	r.look()
	r.wantStatus("no_operator", "is not the Desk's operator.")

	// The agent never looks again, and a sync leaves its reason to stop alone.
	r.send(r.owner, "withdraw", r.chain.USDG, abi.MaxUint256)
	r.send(r.owner, "withdraw", r.chain.Assets[0].Token, abi.MaxUint256)
	sealer, err := seal.New(r.Context(), r.db, transport.RPC(r.chain.URL), r.desk.Address, nil, nil)
	r.must(err)
	_, err = sealer.Sync(r.Context())
	r.must(err)
	if held := r.wantStatus("closed", "is not the Desk's operator.").Balances; held.CashUsdg != "0" || held.Tokens[r.chain.Assets[0].Token] != "0" {
		t.Errorf("it is said to hold %+v", held)
	}
}

func TestEachPaperOrShadowTradeHasItsOwnSeal(t *testing.T) {
	for _, mode := range []string{"paper", "shadow"} {
		t.Run(mode, func(t *testing.T) {
			r := newRig(t, inMode(mode))
			r.aim(20, 20)
			r.look("WOULD_HAVE_ACTED", "WOULD_HAVE_ACTED")
			seals, err := ledger.New(r.db).Seals(t.Context(), r.desk.Address, 1, 9)
			if err != nil || len(seals) != 2 || seals[0].RecordSeq != 1 || seals[1].RecordSeq != 2 || seals[1].Kind != evm.Checkpoint {
				t.Errorf("seals %+v, %v", seals, err)
			}
		})
	}
}
