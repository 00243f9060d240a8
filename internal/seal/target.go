package seal

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/sender"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A Target is a desk to seal, as a command's flags and its config describe it.
type Target struct {
	Config  *config.Config // from [config.WithoutFile] where there is no file
	Desk    base.Address
	ChainID uint64            // 0 for the config's, or else that of the desk's records
	RPC     string            // the flag's, or ""
	Key     *ecdsa.PrivateKey // nil never sends
	Log     *slog.Logger

	// The rest may be left out, for the real network and the real clock.
	Transport evm.Transport
	Now       func() base.Time
	Sleep     func(context.Context, time.Duration) error
}

// What a Target may lack, or have wrong.
var (
	ErrNoRPC      = errors.New("no RPC is known for this desk: give --rpc URL, or set " + config.EnvRPC)
	ErrOtherChain = errors.New("the RPC is for another chain")
	errNoContract = errors.New("the desk has no contract to seal with: 'sealbook desk deploy' makes one")
)

// Open gives the Target's Sealer, once the RPC has shown that it is on the desk's chain.
func (t Target) Open(ctx context.Context, pool *pgxpool.Pool) (*Sealer, error) {
	if err := t.publish(ctx, ledger.New(pool)); err != nil {
		return nil, err
	}
	s, err := t.sealer(ctx, pool)
	if err != nil {
		return nil, err
	}
	return s, s.checkChain(ctx)
}

// sealer asks nothing of the RPC.
func (t Target) sealer(ctx context.Context, pool *pgxpool.Pool) (*Sealer, error) {
	entry := t.Config.At(t.Desk)
	if entry != nil && !entry.Deployed && !entry.DeploysItself() {
		return nil, errNoContract
	}
	recorded, err := recordedChain(ctx, pool, t.Desk)
	if err != nil {
		return nil, err
	}
	t.ChainID = cmp.Or(recorded, t.ChainID)
	if t.ChainID == 0 && entry != nil {
		t.ChainID = t.Config.Chain.ID
	}
	url, err := t.Config.ChooseRPC(t.RPC, t.ChainID)
	if err != nil {
		return nil, err
	}
	if url == "" {
		return nil, ErrNoRPC
	}
	rpc := evm.NewClient(cmp.Or[evm.Transport](t.Transport, transport.Native{}), url)
	s := newSealer(t.Desk, sender.Config{Pool: pool, RPC: rpc, ChainID: t.ChainID, Key: t.Key, Log: t.Log, Now: t.Now, Sleep: t.Sleep})
	if entry != nil && entry.DeploysItself() {
		s.deployer, s.owner = entry.Deployer, entry.Owner
	}
	return s, nil
}

// publish tells the ledger what the config says of the desk.
func (t Target) publish(ctx context.Context, book *ledger.Ledger) error {
	entry := t.Config.At(t.Desk)
	if entry == nil {
		return nil
	}
	// This also gives the desk its row, from which moment a deployer's first nonce is kept for it.
	if err := book.SetSite(ctx, t.Desk, entry.Name, config.SiteFolder(t.Config.SiteURL)); err != nil {
		return err
	}
	if entry.Deployed && !entry.Deployer.IsZero() {
		// The owner has deployed a Desk in place of the operator's, so that nonce is free.
		planned, err := book.Desk(ctx, keys.FirstContract(entry.Deployer))
		if err == nil && planned.HasContract == nil && planned.Address != t.Desk {
			err = book.SetHasContract(ctx, planned.Address, false)
		}
		if err != nil && !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
	}
	return deskstate.PublishSettings(ctx, book, t.Config)
}

// checkChain must come before anything is read or sent. A desk of which nothing is known takes the RPC's chain.
func (s *Sealer) checkChain(ctx context.Context) error {
	rpc := s.sender.RPC
	id, err := rpc.ChainID(ctx)
	switch {
	case err != nil:
		return err
	case s.sender.ChainID == 0:
		s.sender.ChainID = id
	case s.sender.ChainID != id:
		return fmt.Errorf("%w: the desk's records are for chain %d, but %s is on chain %d", ErrOtherChain, s.sender.ChainID, rpc.Name(), id)
	}
	return nil
}
