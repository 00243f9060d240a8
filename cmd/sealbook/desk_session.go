package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/cli/browser"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sealbook/sealbook/agent/owner"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/ledger/pg"
)

// withDesk connects to the desk that the flags name, and runs work on it.
func withDesk(cmd *cobra.Command, choice owner.Choice, work func(*owner.Desk) error) error {
	choice.Desk, _ = cmd.Flags().GetString("desk")
	choice.RPC, _ = cmd.Flags().GetString("rpc")
	choice.ConfigPath, choice.ConfigNamed = configPath(cmd), cmd.Flags().Changed("config")
	d := &owner.Desk{
		Session: owner.Session{Confirm: confirmer(cmd), Out: cmd.OutOrStdout(), Log: cmd.ErrOrStderr()},
		OpenDB:  func() (*pg.DB, error) { return openDB(cmd) },
		HasDB:   func() bool { return hasDB(cmd) },
	}
	err := d.Connect(cmd.Context(), choice)
	if err == nil {
		if isSet(cmd, "wallet") {
			d.UseWallet(func(url string) { openPage(cmd, url) })
		}
		err = work(d)
		d.Wallet.Close(err)
	}
	if _, usage := errors.AsType[owner.UsageError](err); usage {
		return exit(exitUsage, err)
	}
	return err
}

// withState is withDesk for work that needs the contract's state.
func withState(cmd *cobra.Command, work func(*owner.Desk) error) error {
	return withDesk(cmd, owner.Choice{}, func(d *owner.Desk) error {
		if err := d.Read(cmd.Context()); err != nil {
			return err
		}
		return work(d)
	})
}

// ownerCommand makes cmd do its work on the chosen Desk, with the owner's key or wallet.
func ownerCommand(cmd *cobra.Command, work func(ctx context.Context, d *owner.Desk, args []string) error) *cobra.Command {
	addSigningFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withState(cmd, func(d *owner.Desk) error {
			return signed(cmd, d, func() error { return work(cmd.Context(), d, args) })
		})
	}
	return cmd
}

// signed runs work once there is a signer, and then brings the desk's pages up to date.
func signed(cmd *cobra.Command, d *owner.Desk, work func() error, otherKeys ...keys.Source) error {
	if err := useSigner(cmd, d, otherKeys...); err != nil {
		return err
	}
	defer d.Publish(cmd.Context())
	err := work()
	d.Wallet.Close(err)
	return err
}

func addSigningFlags(cmd *cobra.Command) {
	cmd.Flags().Bool("wallet", false, "sign with the wallet in your browser")
	cmd.Flags().String("keystore", "", "the owner's encrypted keystore `file`")
	cmd.Flags().BoolP("yes", "y", false, "send without asking")
	cmd.Flags().Bool("unsigned", false, "send nothing, and print each transaction")
	cmd.MarkFlagsMutuallyExclusive("wallet", "keystore", "unsigned")
}

// useSigner loads the owner's key, or else one of the others, unless the flags ask for none.
func useSigner(cmd *cobra.Command, d *owner.Desk, otherKeys ...keys.Source) error {
	if isSet(cmd, "unsigned") {
		return nil
	}
	outliveReaders()
	if d.Wallet != nil {
		return nil
	}
	file, _ := cmd.Flags().GetString("keystore")
	return d.UseKey(append([]keys.Source{keys.Owner("").WithFile(file)}, otherKeys...)...)
}

func confirmer(cmd *cobra.Command) func(context.Context) error {
	return func(context.Context) error {
		if isSet(cmd, "yes") || askYes(cmd, "Send?") {
			return nil
		}
		return errors.New("nothing was sent; --yes sends without asking")
	}
}

func isSet(cmd *cobra.Command, flag string) bool {
	set, _ := cmd.Flags().GetBool(flag)
	return set
}

// hasDB is false where no agent has run, since an empty database would only pass for a lost one.
func hasDB(cmd *cobra.Command) bool {
	options, err := dbOptions(cmd)
	if err == nil && options.URL == "" {
		_, err = os.Stat(options.Dir)
	}
	return err == nil
}

// openPage prints the URL, and for a person at a terminal also opens it.
func openPage(cmd *cobra.Command, url string) {
	cmd.PrintErrf("Open this page in the browser that has your wallet. It works until the command ends.\nwallet: %s\n", url)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		go func() { _ = browser.OpenURL(url) }()
	}
}
