// Package config reads and writes the owner's TOML file: the chain, the keys'
// whereabouts, the model and the desks. The file itself holds no secret.
package config

import (
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/record"
)

// DefaultPath is where the file is looked for when nothing names it.
const DefaultPath = "sealbook.toml"

// DefaultListen is where the site is served when nothing says otherwise.
const DefaultListen = "127.0.0.1:8787"

// Environment variables. Those that stand for a key of the file replace it.
const (
	EnvPath     = "SEALBOOK_CONFIG"
	EnvRPC      = "SEALBOOK_RPC_URL"
	EnvWebhook  = "SEALBOOK_WEBHOOK_URL"
	EnvModelKey = "SEALBOOK_MODEL_KEY"
	EnvTelegram = "SEALBOOK_TELEGRAM_TOKEN"
)

// A Config is the file with its defaults filled in and its paths made absolute.
type Config struct {
	Path        string        // of the file; empty for one that was built in memory
	Data        string        // the folder of the private Postgres
	Listen      string        // where `agent run` serves the site
	Metrics     string        // where it serves its metrics; empty for nowhere
	Webhook     string        // may hold a secret
	Notices     []string      // the kinds that the owner wants
	SiteURL     string        // where the owner reads the site, or empty
	TelegramAPI string        // a Bot API server; empty for Telegram's own
	Every       time.Duration // between looks
	Chain       Chain
	Operator    keys.Source // for a desk that names no key of its own
	Desks       []Desk

	variables []string // of the environment, which the file names as holding secrets
}

// A Desk is one agent: its contract, if it has one, and its mandate.
type Desk struct {
	Name     string
	Address  base.Address // the contract's, or else the one that follows from Deployer, or else a made-up one
	Deployed bool         // whether the file names a contract
	Publish  *bool        // nil leaves it to `sealbook publish`
	Operator keys.Source
	Model    Model
	// OwnAgent says that another program writes the desk's records. It then has
	// no mandate: no mode, no assets, and a deposit and caps of zero.
	OwnAgent bool
	// Deployer is the operator whose first transaction creates the Desk at Address, with Owner
	// as its owner. Both are zero for a desk that waits for its owner to deploy one.
	Deployer, Owner base.Address

	Mode     string
	Strategy string
	Thesis   string
	Assets   []record.Asset
	Vault    bool // whether idle cash goes into the chain's vault
	Limits   record.Limits

	// In USDG's smallest unit. They are the paper book's, and what `desk deploy`
	// and `doctor` propose; once deployed, the contract holds the real caps.
	Deposit, PerActionCap, DailyCap *big.Int
}

// DeploysItself reports whether the Desk is its operator's to create, which it may have done already.
func (d *Desk) DeploysItself() bool { return !d.Deployed && !d.Deployer.IsZero() }

// SiteFolder gives the URL of a site's home page as the start of a link, ending in a slash. "" stays "".
func SiteFolder(home string) string {
	if home == "" {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(home, "index.html"), "/") + "/"
}

// Desk finds a desk by its name or address. An empty name means the only one.
func (c *Config) Desk(name string) (*Desk, error) {
	if name == "" && len(c.Desks) == 1 {
		return &c.Desks[0], nil
	}
	var names []string
	for i := range c.Desks {
		d := &c.Desks[i]
		if strings.EqualFold(d.Name, name) || strings.EqualFold(d.Address.String(), name) {
			return d, nil
		}
		names = append(names, fmt.Sprintf("%q", d.Name))
	}
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no [[desk]]", c.Path)
	case name == "":
		return nil, fmt.Errorf("%s has several desks: choose one of %s with --desk", c.Path, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("%s has no desk %q, only %s", c.Path, name, strings.Join(names, ", "))
}

// Mandate is the part of a desk's settings that is published and decided by.
func (c *Config) Mandate(d *Desk, version int64) record.Mandate {
	m := record.Mandate{
		Version: version, ChainID: c.Chain.ID, Desk: d.Address,
		Name: d.Name, Strategy: d.Strategy, Mode: d.Mode, Thesis: d.Thesis,
		USDG: c.Chain.USDG, Quoter: c.Chain.Quoter, EthUsdFeed: c.Chain.EthUsdFeed,
		Assets: d.Assets, Limits: d.Limits,
	}
	if d.Mode == "paper" {
		m.Paper = &record.Paper{Start: d.Deposit, PerActionCap: d.PerActionCap, DailyCap: d.DailyCap}
	} else if d.Vault {
		m.Vault = c.Chain.Vault
	}
	return m
}

// ProposeCaps gives caps that suit a deposit: a tenth of it an action, and half
// of it a day, which builds a book in two days and bounds what a stolen
// operator's key can lose at about 4% of it a day.
func ProposeCaps(deposit *big.Int) (perAction, daily *big.Int) {
	return new(big.Int).Div(deposit, big.NewInt(10)), new(big.Int).Div(deposit, big.NewInt(2))
}
