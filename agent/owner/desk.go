package owner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger/pg"
	"github.com/sealbook/sealbook/shared/base"
)

// A UsageError is a fault in what the owner gave, as against one on the chain.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// A Choice is what the owner has said of which desk is meant.
type Choice struct {
	Desk, RPC   string // either may be empty
	ConfigPath  string
	ConfigNamed bool // the path is not merely the default
	// DeskOptional is for a command that can do without one, and AnyChain for one that need not be on the config's.
	DeskOptional, AnyChain bool
	// SpendsOperator is for a command that signs with the operator's key. Where there is a config
	// it is always read, since it says where that key is, and whether its first nonce is spoken for.
	SpendsOperator bool
}

// A Desk is a Session with the desk that was chosen, and what this machine knows of it.
type Desk struct {
	Session
	// OpenDB opens the agent's database, and HasDB says whether there is one already.
	OpenDB func() (*pg.DB, error)
	HasDB  func() bool
	// State is nil until [Desk.Read].
	State *deskstate.State

	rpc     string         // as it was given, or ""
	config  *config.Config // nil if the choice was enough
	entry   *config.Desk   // nil if the config does not have this desk
	address base.Address
}

// Connect finds the desk and its chain. It reads the config only if it has
// to, so that a lost or broken file never stands between an owner and the money.
func (d *Desk) Connect(ctx context.Context, c Choice) error {
	d.rpc = c.RPC
	d.address, _ = base.ParseAddress(c.Desk)
	_, errFile := os.Stat(c.ConfigPath)
	namesNoEntry := !d.address.IsZero() || c.Desk == "" && c.DeskOptional
	// An RPC from the environment is usually there to replace a config's, so it stands alone only where there is none.
	namesRPC := c.RPC != "" || strings.TrimSpace(os.Getenv(config.EnvRPC)) != "" && errFile != nil
	if !namesNoEntry || !namesRPC || c.ConfigNamed || c.SpendsOperator && errFile == nil {
		if err := d.readConfig(c); err != nil {
			return UsageError{err}
		}
	}
	url, err := d.config.ChooseRPC(c.RPC, 0)
	if err != nil {
		return UsageError{err}
	}
	d.RPC = transport.RPC(url)
	if d.ChainID, err = d.RPC.ChainID(ctx); err != nil {
		return err
	}
	if !c.AnyChain && !d.onConfigsChain() {
		return fmt.Errorf("the RPC at %s is on chain %d, and the config on chain %d", d.RPC.Name(), d.ChainID, d.config.Chain.ID)
	}
	return nil
}

func (d *Desk) onConfigsChain() bool { return d.config == nil || d.ChainID == d.config.Chain.ID }

func (d *Desk) readConfig(c Choice) (err error) {
	if d.config, err = config.Load(c.ConfigPath); err != nil && c.SpendsOperator {
		return err
	} else if err != nil {
		return fmt.Errorf("%w\nWith --rpc URL, no config is needed for --desk ADDRESS or for deploy --seal-only", err)
	}
	if d.entry, err = d.config.Desk(c.Desk); err == nil {
		d.address = d.entry.Address
	} else if d.address.IsZero() && (!c.DeskOptional || c.Desk != "" || len(d.config.Desks) > 0) {
		return err
	}
	return nil
}

// DeploysItself reports whether the desk's operator creates its own contract.
func (d *Desk) DeploysItself() bool { return d.entry != nil && d.entry.DeploysItself() }

// Read reads the contract into State.
func (d *Desk) Read(ctx context.Context) (err error) {
	if d.entry != nil && !d.entry.Deployed && !d.DeploysItself() {
		return fmt.Errorf("%q has no Desk yet: `sealbook desk deploy` makes one", d.entry.Name)
	}
	d.State, err = deskstate.Read(ctx, d.RPC, d.address)
	if errors.Is(err, deskstate.ErrNoCode) && d.DeploysItself() {
		return fmt.Errorf("%w\n%s", seal.ErrNotDeployed, seal.FirstFunding(ctx, d.config.Chain, d.entry))
	}
	return err
}

// OperatorKey is where the operator's key is.
func (d *Desk) OperatorKey() keys.Source { return d.config.ChooseOperator(d.address, "") }

// UseKey loads the first key that is on offer.
func (d *Desk) UseKey(sources ...keys.Source) (err error) {
	for _, source := range sources {
		if d.Key, err = source.Load(); !errors.Is(err, keys.ErrNone) {
			return err
		}
	}
	return UsageError{fmt.Errorf("this needs the owner's key: give --wallet to sign in your browser, or --keystore FILE, "+
		"or set %s. --unsigned only prints the transactions", keys.Owner("").Env)}
}

// OperatorAddress is the address that was typed, or else that of the operator's key.
func (d *Desk) OperatorAddress(typed string) (base.Address, error) {
	if typed != "" {
		return typedAddress("the operator", typed)
	}
	address, err := d.OperatorKey().Address()
	if errors.Is(err, keys.ErrNone) {
		err = UsageError{fmt.Errorf("give the operator's address, or its key in %s", d.OperatorKey().Env)}
	}
	return address, err
}

// typedAddress holds mixed case to its checksum, since a slip here hands a role to nobody.
func typedAddress(what, text string) (base.Address, error) {
	address, err := config.ParseAddress(text)
	if err != nil {
		return address, UsageError{fmt.Errorf("%s: %w", what, err)}
	}
	return address, nil
}

// AllowConfigured lets the operator trade all the config's assets.
func (d *Desk) AllowConfigured(ctx context.Context) error {
	if d.entry == nil {
		return UsageError{errors.New("the assets come from the config: name one of its desks with --desk")}
	}
	return d.Allow(ctx, d.State, d.entry.Assets)
}
