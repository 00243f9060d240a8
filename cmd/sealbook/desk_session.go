package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/agent/owner"
	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/deskstate"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/base"
)

// An ownedDesk is what the flags of a desk command lead to.
type ownedDesk struct {
	owner.Session
	cmd     *cobra.Command
	config  *config.Config // nil if the flags were enough
	entry   *config.Desk   // nil if the config does not have this desk
	address base.Address
	state   *deskstate.State
}

// ownerCommand makes cmd do its work on the chosen Desk, with the owner's key or for a wallet.
func ownerCommand(cmd *cobra.Command, work func(o *ownedDesk, args []string) error) *cobra.Command {
	addSigningFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := openDesk(cmd)
		if err != nil {
			return err
		}
		if err := o.signWith(o.ownerKey()); err != nil {
			return err
		}
		defer o.publishState()
		return work(o, args)
	}
	return cmd
}

func addSigningFlags(cmd *cobra.Command) {
	cmd.Flags().String("keystore", "", "the owner's encrypted keystore `file`")
	cmd.Flags().BoolP("yes", "y", false, "send without asking")
	cmd.Flags().Bool("unsigned", false, "send nothing, and print each transaction for a wallet")
	cmd.MarkFlagsMutuallyExclusive("keystore", "unsigned")
}

func openDesk(cmd *cobra.Command) (*ownedDesk, error) {
	o, err := connectDesk(cmd, false)
	if err != nil {
		return nil, err
	}
	if o.entry != nil && !o.entry.Deployed && !o.entry.DeploysItself() {
		return nil, fmt.Errorf("%q has no Desk yet: `sealbook desk deploy` makes one", o.entry.Name)
	}
	o.state, err = deskstate.Read(cmd.Context(), o.RPC, o.address)
	if errors.Is(err, deskstate.ErrNoCode) && o.entry != nil && o.entry.DeploysItself() {
		err = fmt.Errorf("%w\n%s", seal.ErrNotDeployed, seal.FirstFunding(cmd.Context(), o.config.Chain, o.entry))
	}
	return o, err
}

// connectDesk finds the desk and its chain. It reads the config only if it has
// to, so that a lost or broken file never stands between an owner and the money.
func connectDesk(cmd *cobra.Command, deskOptional bool) (*ownedDesk, error) {
	o, err := connectAnyChain(cmd, deskOptional)
	if err == nil && !o.onConfigsChain() {
		err = fmt.Errorf("the RPC at %s is on chain %d, and the config on chain %d", o.RPC.Name(), o.ChainID, o.config.Chain.ID)
	}
	return o, err
}

func (o *ownedDesk) onConfigsChain() bool { return o.config == nil || o.ChainID == o.config.Chain.ID }

func connectAnyChain(cmd *cobra.Command, deskOptional bool) (*ownedDesk, error) {
	o := &ownedDesk{cmd: cmd}
	name, _ := cmd.Flags().GetString("desk")
	flagRPC, _ := cmd.Flags().GetString("rpc")
	o.address, _ = base.ParseAddress(name)

	_, errFile := os.Stat(configPath(cmd))
	namesNoEntry := !o.address.IsZero() || name == "" && deskOptional
	// An RPC from the environment is usually there to replace a config's, so it stands alone only where there is none.
	namesRPC := flagRPC != "" || strings.TrimSpace(os.Getenv(config.EnvRPC)) != "" && errFile != nil
	if !namesNoEntry || !namesRPC || cmd.Flags().Changed("config") {
		if err := o.readConfig(name, deskOptional); err != nil {
			return nil, err
		}
	}
	url, err := o.config.ChooseRPC(flagRPC, 0)
	if err != nil {
		return nil, exit(exitUsage, err)
	}
	o.Session = owner.Session{Account: transact.Account{RPC: transport.RPC(url)}, Confirm: confirmer(cmd), Out: cmd.OutOrStdout(), Log: cmd.ErrOrStderr()}
	o.ChainID, err = o.RPC.ChainID(cmd.Context())
	return o, err
}

func (o *ownedDesk) readConfig(name string, deskOptional bool) (err error) {
	if o.config, err = loadConfig(o.cmd); err != nil {
		return fmt.Errorf("%w\nWith --rpc URL, no config is needed for --desk ADDRESS or for deploy --seal-only", err)
	}
	if o.entry, err = o.config.Desk(name); err == nil {
		o.address = o.entry.Address
	} else if o.address.IsZero() && (!deskOptional || name != "" || len(o.config.Desks) > 0) {
		return exit(exitUsage, err)
	}
	return nil
}

func (o *ownedDesk) ownerKey() keys.Source {
	file, _ := o.cmd.Flags().GetString("keystore")
	return keys.Owner("").WithFile(file)
}

func (o *ownedDesk) operatorKey() keys.Source { return o.config.ChooseOperator(o.address, "") }

// operatorAddress is the address that was typed, or else that of the operator's key.
func (o *ownedDesk) operatorAddress(typed string) (base.Address, error) {
	if typed != "" {
		return typedAddress("the operator", typed)
	}
	address, err := o.operatorKey().Address()
	if errors.Is(err, keys.ErrNone) {
		err = exit(exitUsage, fmt.Errorf("give the operator's address, or its key in %s", o.operatorKey().Env))
	}
	return address, err
}

// typedAddress holds mixed case to its checksum, since a slip here hands a role to nobody.
func typedAddress(what, text string) (base.Address, error) {
	address, err := config.ParseAddress(text)
	if err != nil {
		return address, exit(exitUsage, fmt.Errorf("%s: %w", what, err))
	}
	return address, nil
}

// signWith loads the first key that is on offer, unless a wallet is to sign.
func (o *ownedDesk) signWith(sources ...keys.Source) (err error) {
	if unsigned, _ := o.cmd.Flags().GetBool("unsigned"); unsigned {
		return nil
	}
	outliveReaders()
	for _, source := range sources {
		if o.Key, err = source.Load(); !errors.Is(err, keys.ErrNone) {
			return err
		}
	}
	return exit(exitUsage, fmt.Errorf("this needs the owner's key: give --keystore FILE, set %s, or use --unsigned for a wallet", keys.Owner("").Env))
}

func confirmer(cmd *cobra.Command) func(context.Context) error {
	return func(context.Context) error {
		if yes, _ := cmd.Flags().GetBool("yes"); yes || askYes(cmd, "Send?") {
			return nil
		}
		return errors.New("nothing was sent; --yes sends without asking")
	}
}
