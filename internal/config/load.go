package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

const (
	defaultData = "sealbook-data"
	maxFileSize = 4 << 20
	// Multicall3 has this address on nearly every chain.
	multicall3 = "0xcA11bde05977b3631167028862bE2a173976CA11"
)

var (
	envName    = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	symbolName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,15}$`)
)

// Load reads the file. Its error names every mistake by line and key, and is
// fs.ErrNotExist when there is no file.
func Load(path string) (*Config, error) {
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return read(path, text)
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; make it with `sealbook init`, or name another with --config", path, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	saved, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(saved) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than a config file's limit of %d MiB", path, maxFileSize>>20)
	}
	text, err := canon.Decode(saved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

func read(path string, text []byte) (*Config, error) {
	// A thesis of several lines must give the same mandate however lines end.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	top, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	c := &Config{}
	if c.Path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	c.Data = c.resolve(cmp.Or(top.text("data", ""), defaultData))
	c.Listen = listenAddress(top, "listen", DefaultListen)
	c.Metrics = listenAddress(top, "metrics", "")
	c.Webhook = top.url("webhook", "")
	c.Notices = readNotices(top)
	c.SiteURL = top.url("site_url", "")
	if strings.ContainsAny(c.SiteURL, "?#") {
		top.fail("site_url", "must be the site's home page, with no ? or #")
	}
	c.TelegramAPI = top.url("telegram_api", "")
	c.Every = time.Duration(top.integer("look_minutes", 5, 1, 60)) * time.Minute
	c.Chain = readChain(top.table("chain"))
	c.Operator = c.readKey(top.table("operator"), keys.Operator(""))
	model := readModel(top.table("model"), Model{KeyEnv: EnvModelKey})
	earlier := deskIndex{names: map[string]string{}, addresses: map[base.Address]string{}}
	for _, t := range top.list("desk") {
		d := c.readDesk(t, model)
		earlier.add(t, d)
		c.Desks = append(c.Desks, d)
	}
	c.variables = top.doc.variables
	if err := errors.Join(top.doc.err(), urlFromEnv(EnvRPC, &c.Chain.RPC), urlFromEnv(EnvWebhook, &c.Webhook)); err != nil {
		return nil, err
	}
	return c, nil
}

// resolve takes a path from the file's own folder, so that it does not matter where a command is run.
func (c *Config) resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}

func urlFromEnv(name string, url *string) error {
	text := strings.TrimSpace(os.Getenv(name))
	if text != "" && !IsURL(text) {
		return fmt.Errorf("%s must be a URL that starts with https:// or http://", name)
	}
	*url = cmp.Or(text, *url)
	return nil
}

func readNotices(t *table) []string {
	kinds := append([]string{}, t.texts("notices")...)
	if !t.has("notices") {
		return notify.Kinds
	}
	for _, kind := range kinds {
		if !slices.Contains(notify.Kinds, kind) {
			t.fail("notices", "%q is not one of %s", kind, strings.Join(notify.Kinds, ", "))
		}
	}
	return kinds
}

func listenAddress(t *table, key, fallback string) string {
	text := cmp.Or(t.text(key, ""), fallback)
	if _, _, err := net.SplitHostPort(text); text != "" && err != nil {
		t.fail(key, "must be a host and a port, such as %q", DefaultListen)
	}
	return text
}

// Robinhood is the preset for Robinhood Chain and its stock tokens.
func Robinhood() Chain {
	known := evm.KnownChain(evm.RobinhoodChainID)
	c := Chain{
		ID: evm.RobinhoodChainID, RPC: known.RPC, USDG: known.USDG, Router: known.Router, Quoter: known.Quoter,
		Multicall: known.Multicall, Vault: known.Vault, EthUsdFeed: known.EthUsdFeed,
	}
	for _, a := range known.Assets {
		c.Assets = append(c.Assets, record.Asset{Symbol: a.Symbol, Token: a.Token, Pool: a.Pool, Feed: a.Feed, FeeTier: a.FeeTier})
	}
	return c
}

func readChain(t *table) Chain {
	var c Chain
	c.Multicall, _ = base.ParseAddress(multicall3)
	if t.choice("preset", "robinhood"); t.has("preset") || !t.has("id") {
		c = Robinhood()
		if t.integer("id", evm.RobinhoodChainID, 1, maxSafe) != evm.RobinhoodChainID {
			t.fail("id", "is not the preset's; remove `preset` to describe another chain")
		}
	} else {
		t.require("a chain with no preset needs it", "usdg", "router", "quoter")
		if os.Getenv(EnvRPC) == "" {
			t.require("give it here or in "+EnvRPC, "rpc")
		}
		c.ID = uint64(t.integer("id", -1, 1, maxSafe))
	}
	c.RPC = cmp.Or(t.url("rpc", ""), c.RPC)
	c.USDG = t.address("usdg", c.USDG)
	c.Router = t.address("router", c.Router)
	c.Quoter = t.address("quoter", c.Quoter)
	c.Multicall = t.address("multicall", c.Multicall)
	c.Vault = t.address("vault", c.Vault)
	c.EthUsdFeed = t.address("eth_usd_feed", c.EthUsdFeed)
	for _, entry := range t.list("asset") {
		c.Assets = append(c.Assets, readAsset(entry, c.Assets))
	}
	return c
}

func readAsset(t *table, earlier []record.Asset) record.Asset {
	t.require("every asset needs it", "symbol", "token", "pool", "feed", "fee_tier")
	a := record.Asset{
		Symbol: t.text("symbol", ""), Token: t.address("token", base.Address{}), Pool: t.address("pool", base.Address{}),
		Feed: t.address("feed", base.Address{}), FeeTier: t.integer("fee_tier", -1, 1, 999_999),
	}
	if !symbolName.MatchString(a.Symbol) {
		t.fail("symbol", "must be up to 16 letters, digits, points or dashes")
	}
	for key, address := range map[string]base.Address{"token": a.Token, "pool": a.Pool, "feed": a.Feed} {
		if address.IsZero() {
			t.fail(key, "must be an address")
		}
	}
	if findAsset(earlier, a.Symbol) >= 0 {
		t.fail("symbol", "the chain has %s already", a.Symbol)
	} else if i := slices.IndexFunc(earlier, func(e record.Asset) bool { return e.Token == a.Token }); i >= 0 {
		t.fail("token", "is %s's already", earlier[i].Symbol)
	}
	return a
}

func findAsset(assets []record.Asset, symbol string) int {
	return slices.IndexFunc(assets, func(a record.Asset) bool { return strings.EqualFold(a.Symbol, symbol) })
}

func (c *Config) readKey(t *table, fallback keys.Source) keys.Source {
	source := keys.Source{
		Env:            variable(t, "key_env", ""),
		Keystore:       c.resolve(t.text("keystore", "")),
		PassphraseEnv:  variable(t, "passphrase_env", fallback.PassphraseEnv),
		PassphraseFile: c.resolve(t.text("passphrase_file", "")),
	}
	switch {
	case len(t.values) == 0:
		return fallback
	case t.label == "operator.":
		// A desk with a key of its own must not be given the common one by the environment.
		source.Env = cmp.Or(source.Env, fallback.Env)
	case source.Env == "":
		t.require("name the desk's own key with it, or with key_env", "keystore")
	}
	return source
}

func variable(t *table, key, fallback string) string {
	name := t.text(key, fallback)
	if name != fallback && !envName.MatchString(name) {
		t.fail(key, "must be the name of an environment variable, in capitals; the secret itself stays out of this file")
	} else if name != fallback {
		t.doc.variables = append(t.doc.variables, name)
	}
	return name
}
