package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/ledger/pg"
)

func init() { register(sealCommand, syncCommand) }

func sealCommand() *cobra.Command {
	var flags sealerFlags
	var watch bool
	var every time.Duration
	cmd := &cobra.Command{
		Use:     "seal",
		GroupID: groupLedger,
		Short:   "Put the newest record's fingerprint on the chain",
		Long: `Seal sends a checkpoint with the newest record's fingerprint, which commits to every
record before it, and prints that record's seq and the transaction. If the record
is sealed already, it prints the same and sends nothing. For a desk from
'init --own-agent', it first creates the Desk if there is none yet.

The operator's key comes from --keystore, or else from $SEALBOOK_OPERATOR_KEY or
the config. Nothing is sent while the Desk has an action of the operator that
this database has no record of.`,
		Args: cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("seal-every") && (!watch || every <= 0) {
				return errors.New("--seal-every needs --watch, and a time above zero such as 10m")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if watch {
				return flags.watch(cmd, cmp.Or(every, seal.Daily))
			}
			return flags.withSealer(cmd, true, func(sealer *seal.Sealer) error {
				sealed, err := sealer.Seal(cmd.Context())
				if err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), sealed.RecordSeq, sealed.TxHash)
				}
				if lowGas, ok := errors.AsType[*seal.LowGasError](err); ok {
					cmd.PrintErrln(lowGas.Funding)
				}
				return err
			})
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&flags.keystore, "keystore", "", "the operator's keystore `file` (default the config's)")
	cmd.Flags().BoolVar(&watch, "watch", false, "keep running: sync every minute, and seal once a day")
	cmd.Flags().DurationVar(&every, "seal-every", 0, "with --watch, seal each record within this `time`, such as 10m")
	return cmd
}

func syncCommand() *cobra.Command {
	var flags sealerFlags
	cmd := &cobra.Command{
		Use:     "sync",
		GroupID: groupLedger,
		Short:   "Read a Desk's events into the ledger's seals",
		Long: `Sync reads a Desk's events into the ledger, so that they are published as its seals.
It needs no key and sends nothing new. It stores every action, and exits 1 if one
is neither a record's nor the owner's own.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.withSealer(cmd, false, func(sealer *seal.Sealer) error {
				standing, err := sealer.Sync(cmd.Context())
				if err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "actions: %d\nsealed through: %d\n", standing.Actions, standing.SealedThrough)
				if standing.Fault != "" {
					return errors.New(standing.Fault)
				}
				return nil
			})
		},
	}
	flags.add(cmd)
	return cmd
}

type sealerFlags struct{ rpc, keystore string }

func (f *sealerFlags) add(cmd *cobra.Command) {
	addDBFlags(cmd)
	addLedgerDeskFlag(cmd)
	cmd.Flags().StringVar(&f.rpc, "rpc", "", "the chain's RPC `URL` (default $"+config.EnvRPC+", the config's, or the built-in one)")
}

// target reads the flags, and the config if there is one. It loads no key.
func (f *sealerFlags) target(cmd *cobra.Command) (t seal.Target, err error) {
	t = seal.Target{RPC: f.rpc, Log: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))}
	if t.Desk, err = ledgerDesk(cmd); err != nil {
		return t, err
	}
	t.Config, err = loadConfig(cmd)
	if errors.Is(err, fs.ErrNotExist) && configPath(cmd) == config.DefaultPath {
		t.Config, err = config.WithoutFile()
	}
	if err == nil {
		_, err = t.Config.ChooseRPC(f.rpc, 0)
	}
	if err != nil {
		return t, exit(exitUsage, err)
	}
	return t, nil
}

func (f *sealerFlags) loadKey(t *seal.Target) (err error) {
	if t.Key, err = t.Config.ChooseOperator(t.Desk, f.keystore).Load(); err != nil {
		return exit(exitUsage, err)
	}
	return nil
}

func (f *sealerFlags) withTarget(cmd *cobra.Command, signs bool, work func(seal.Target, *pg.DB) error) error {
	outliveReaders()
	t, err := f.target(cmd)
	if err == nil && signs {
		err = f.loadKey(&t)
	}
	if err != nil {
		return err
	}
	db, err := openDB(cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	if err = work(t, db); errors.Is(err, seal.ErrNoRPC) {
		return exit(exitUsage, err)
	}
	return err
}

func (f *sealerFlags) withSealer(cmd *cobra.Command, signs bool, work func(*seal.Sealer) error) error {
	return f.withTarget(cmd, signs, func(t seal.Target, db *pg.DB) error {
		sealer, err := t.Open(cmd.Context(), db.Pool)
		if err != nil {
			return err
		}
		return work(sealer)
	})
}

func (f *sealerFlags) watch(cmd *cobra.Command, every time.Duration) error {
	return f.withTarget(cmd, true, func(t seal.Target, db *pg.DB) error {
		// A wrong chain or RPC is told at once, and not tried for ever.
		if _, err := t.Open(cmd.Context(), db.Pool); err != nil {
			return err
		}
		service, err := seal.NewService(cmd.Context(), db.Pool, t, every, cmd.OutOrStdout())
		if err == nil {
			service.Run(cmd.Context())
		}
		return err
	})
}
