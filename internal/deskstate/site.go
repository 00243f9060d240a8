package deskstate

import (
	"context"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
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
			err = book.SetSite(ctx, d.Address, d.Name, config.SiteFolder(c.SiteURL))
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

// PageURL is the URL of a record's page or, for seq 0, of the desk's. It is "" where there is no page.
func PageURL(ctx context.Context, book *ledger.Ledger, siteURL string, desk base.Address, seq int64) (string, error) {
	if siteURL == "" {
		return "", nil
	}
	d, err := book.Desk(ctx, desk)
	if errors.Is(err, ledger.ErrNotFound) {
		return "", nil
	} else if err != nil || !d.Published || d.Records == 0 {
		return "", err
	}
	if seq == 0 {
		return fmt.Sprintf("%sagent.html?desk=%s", config.SiteFolder(siteURL), desk), nil
	}
	return fmt.Sprintf("%sdecision.html?desk=%s&seq=%d", config.SiteFolder(siteURL), desk, seq), nil
}
