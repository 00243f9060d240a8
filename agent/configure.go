package agent

import (
	"crypto/ecdsa"
	"errors"
	"fmt"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/transport"
)

// Configure gives the config file as the agent takes it, with the secrets read in. An
// operator that is not nil serves every desk, in place of the file's keys.
func Configure(c *config.Config, operator *ecdsa.PrivateKey) (Config, error) {
	out := Config{ChainID: c.Chain.ID, RPC: transport.RPC(c.Chain.RPC), Multicall: c.Chain.Multicall, Every: c.Every}
	out.Webhook, out.Notices, out.SiteURL = c.Webhook, c.Notices, c.SiteURL
	out.Telegram = Telegram{Token: config.TelegramToken(), API: c.TelegramAPI, RPC: c.Chain.RPC}
	opened := map[keys.Source]*ecdsa.PrivateKey{}
	for i := range c.Desks {
		d, key := &c.Desks[i], operator
		if d.OwnAgent {
			continue
		}
		// A desk without a contract never signs, so its key stays shut.
		if key == nil && d.Deployed {
			var err error
			if key = opened[d.Operator]; key == nil {
				if key, err = d.Operator.Load(); err != nil && !errors.Is(err, keys.ErrNone) {
					return out, fmt.Errorf("desk %q: the operator's key: %w", d.Name, err)
				}
			}
			opened[d.Operator] = key
		}
		out.Desks = append(out.Desks, Desk{Mandate: c.Mandate(d, 1), Deployed: d.Deployed, Publish: d.Publish, Key: key, Model: d.Model.Endpoint()})
	}
	return out, nil
}
