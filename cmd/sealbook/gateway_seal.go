package main

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/evm"
)

// gatewaySealing is how a gateway's records reach the chain. Recording never waits for it.
type gatewaySealing struct {
	*gateway.Options
	every   time.Duration
	publish *bool // the config's

	rpc *evm.Client
	key *ecdsa.PrivateKey

	noDesk bool
	cannot string // why nothing is sealed, or ""
}

func (f *gatewayFlags) sealing(cmd *cobra.Command, o *gateway.Options) (*gatewaySealing, error) {
	s := &gatewaySealing{Options: o, every: f.sealEvery}
	if cfg, err := loadConfig(cmd); err == nil {
		if desk, err := cfg.Desk(o.Desk.String()); err == nil {
			if !desk.OwnAgent {
				s.Log.Warn("the config gives this desk to Sealbook's own agent, which cannot use it once the gateway has recorded; 'sealbook init --own-agent' makes a desk for the gateway")
			}
			if s.publish, s.noDesk = desk.Publish, !desk.Deployed; s.noDesk {
				s.cannot = "there is no Desk contract; 'sealbook desk deploy' makes one"
				return s, nil
			}
		}
	}
	rpc, operator, err := f.sealer.resolve(cmd, o.Desk)
	if err != nil {
		return nil, err
	}
	if s.key, err = operator.Load(); errors.Is(err, keys.ErrNone) {
		s.cannot = "it has no operator's key; set " + operator.Env + ", or run 'sealbook seal --watch' where the key is"
		return s, nil
	} else if err != nil {
		return nil, exit(exitUsage, err)
	}
	if known := evm.KnownChain(o.ChainID); rpc == "" && known != nil {
		rpc = known.RPC
	}
	if rpc == "" {
		s.cannot = fmt.Sprintf("no RPC is known for chain %d; give --rpc URL, or set %s", o.ChainID, config.EnvRPC)
	} else {
		s.rpc = transport.RPC(rpc)
	}
	return s, nil
}

// checkChain looks before the first record is made, since a record for the wrong chain can never be sealed.
func (s *gatewaySealing) checkChain(ctx context.Context) error {
	briefly, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	id, err := s.rpc.ChainID(briefly)
	if err == nil && id != s.ChainID {
		return exit(exitUsage, fmt.Errorf("the desk is on chain %d, but %s is on chain %d", s.ChainID, s.rpc.Name(), id))
	}
	var code []byte
	if err == nil {
		code, err = s.rpc.Do(briefly, evm.Request{Method: "eth_getCode", Params: []any{s.Desk, evm.Latest}}).Bytes()
	}
	if err != nil {
		s.Log.Warn("nothing is sealed until the RPC answers", "error", err)
		return nil
	}
	if len(code) == 0 {
		s.Log.Warn("nothing is sealed until there is a Desk contract at the desk's address", "desk", s.Desk)
	}
	return s.Ledger.SetHasContract(ctx, s.Desk, len(code) > 0)
}

// start seals until ctx ends. Call sealLast once nothing more is recorded.
func (s *gatewaySealing) start(ctx context.Context, pool *pgxpool.Pool) (sealLast func(), err error) {
	if s.publish != nil {
		err = s.Ledger.SetPublished(ctx, s.Desk, *s.publish)
	}
	if err == nil && s.noDesk {
		err = s.Ledger.SetHasContract(ctx, s.Desk, false)
	}
	if err == nil && s.cannot == "" {
		err = s.checkChain(ctx)
	}
	if err != nil {
		return nil, err
	}
	if s.cannot != "" {
		s.Log.Warn("the gateway records, but nothing is sealed: " + s.cannot)
		return func() {}, nil
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan *seal.Sealer)
	go func() {
		sealer := s.connect(ctx, pool)
		if sealer != nil {
			sealer.WatchEvery(ctx, s.every)
		}
		stopped <- sealer
	}()
	return func() {
		stop()
		if sealer := <-stopped; sealer != nil {
			s.sealLast(sealer)
		}
	}, nil
}

// connect tries until the RPC answers, and gives nil if ctx ends first.
func (s *gatewaySealing) connect(ctx context.Context, pool *pgxpool.Pool) *seal.Sealer {
	for said := ""; ; {
		sealer, err := seal.New(ctx, pool, s.rpc, s.Desk, s.key, s.Log)
		if err == nil || ctx.Err() != nil {
			return sealer
		}
		if err.Error() != said {
			said = err.Error()
			s.Log.Warn("cannot seal yet; will try again", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(min(s.every, 10*time.Second)):
		}
	}
}

// sealLast keeps the promise of --seal-every for the records that a stopping gateway leaves.
func (s *gatewaySealing) sealLast(sealer *seal.Sealer) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if _, err := s.Ledger.Last(ctx, s.Desk); errors.Is(err, ledger.ErrNotFound) {
		return
	}
	if _, err := sealer.Seal(ctx); err != nil {
		s.Log.Warn("the newest records may not be sealed: run 'sealbook seal'", "error", err)
	}
}
