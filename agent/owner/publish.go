package owner

import (
	"context"
	"errors"
	"time"

	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
)

// How long an owner's command waits for the ledger to catch up with the chain.
const publishLimit = 45 * time.Second

// Publish stores what the Desk now shows, so that its pages are true even if the
// agent never runs again. The command has done its work by then, and never fails for this.
func (d *Desk) Publish(ctx context.Context) {
	if ctx.Err() != nil || !d.HasDB() {
		return
	}
	if err := d.sync(ctx); err != nil {
		d.say("The desk's pages may not show this until `sealbook sync` has run: %s", base.PlainText(err.Error()))
	}
}

func (d *Desk) sync(ctx context.Context) error {
	db, err := d.OpenDB()
	if err != nil {
		return err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(ctx, publishLimit)
	defer cancel()
	if _, err := ledger.New(db.Pool).Desk(ctx, d.address); errors.Is(err, ledger.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	sealer, err := seal.New(ctx, db.Pool, d.RPC, d.address, nil, nil)
	if err == nil {
		_, err = sealer.Sync(ctx)
	}
	return err
}
