package config

import (
	"crypto/ecdsa"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/sealbook/sealbook/agent"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
)

// Agent is the config as the agent takes it, with the secrets read in. An
// operator that is not nil serves every desk, in place of the file's keys.
func (c *Config) Agent(operator *ecdsa.PrivateKey) (agent.Config, error) {
	out := agent.Config{ChainID: c.Chain.ID, RPC: transport.RPC(c.Chain.RPC), Multicall: c.Chain.Multicall, Every: c.Every}
	out.Webhook, out.Notices, out.SiteURL = c.Webhook, c.Notices, c.SiteURL
	out.Telegram = agent.Telegram{Token: TelegramToken(), API: c.TelegramAPI, RPC: c.Chain.RPC}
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
		out.Desks = append(out.Desks, agent.Desk{Mandate: c.Mandate(d, 1), Deployed: d.Deployed, Publish: d.Publish, Key: key, Model: agent.Model(d.Model.Endpoint())})
	}
	return out, nil
}

// TelegramToken is the bot's token, or "" if the owner has none.
func TelegramToken() string { return strings.TrimSpace(os.Getenv(EnvTelegram)) }

// LogOptions make the agent's log call each desk by its name.
func (c *Config) LogOptions(level slog.Level) *slog.HandlerOptions {
	names := map[base.Address]string{}
	for _, d := range c.Desks {
		names[d.Address] = d.Name
	}
	return &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if address, ok := attr.Value.Any().(base.Address); ok && attr.Key == "desk" && names[address] != "" {
			return slog.String("desk", names[address])
		}
		return attr
	}}
}
