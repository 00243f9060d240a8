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
)

const (
	defaultData = "sealbook-data"
	maxFileSize = 4 << 20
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
	chain := top.table("chain")
	c.Chain = readChain(chain)
	c.Operator = c.readKey(top.table("operator"), keys.Operator(""))
	model := readModel(top.table("model"), Model{KeyEnv: EnvModelKey})
	earlier := deskIndex{names: map[string]string{}, addresses: map[base.Address]string{}}
	for _, t := range top.list("desk") {
		d := c.readDesk(t, model)
		if !d.OwnAgent {
			c.Chain.requireMarket(chain)
		}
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
