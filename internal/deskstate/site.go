package deskstate

import (
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/ledger"
)

// PublishSettings stores what the config says of the site, for each of its desks that the ledger
// has: the desk's name, the site's URL and, in a rehearsal, the RPC without which no page could be checked.
func PublishSettings(ctx context.Context, book *ledger.Ledger, c *config.Config) error {
	for _, d := range c.Desks {
		stored, err := book.Desk(ctx, d.Address)
		if errors.Is(err, ledger.ErrNotFound) {
			continue
		}
		if err == nil {
			err = book.SetSite(ctx, d.Address, d.Name, c.SiteFolder())
		}
		if err == nil && stored.PublicRPC == "" && c.Chain.IsRehearsal() {
			err = book.SetPublicRPC(ctx, d.Address, c.Chain.RPC)
		}
		if err != nil {
			return fmt.Errorf("storing the name and site_url of desk %q: %w", d.Name, err)
		}
	}
	return nil
}
