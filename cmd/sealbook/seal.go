package main

import (
	"cmp"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/internal/keys"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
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
is sealed already, it prints the same and sends nothing.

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
			return flags.with(cmd, true, func(sealer *seal.Sealer) error {
				switch {
				case every > 0:
					sealer.WatchEvery(cmd.Context(), every)
					return nil
				case watch:
					sealer.Watch(cmd.Context())
					return nil
				}
				seal, err := sealer.Seal(cmd.Context())
				if err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), seal.RecordSeq, seal.TxHash)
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
			return flags.with(cmd, false, func(sealer *seal.Sealer) error {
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

// resolve takes from the config file, if there is one, what the flags leave out.
func (f *sealerFlags) resolve(cmd *cobra.Command, desk base.Address) (rpc string, operator keys.Source, err error) {
	rpc, operator = cmp.Or(f.rpc, os.Getenv(config.EnvRPC)), keys.Operator("").WithFile(f.keystore)
	if rpc != "" && !archive.IsURL(rpc) {
		return "", operator, exit(exitUsage, errors.New("the RPC must be an http or https URL"))
	}
	cfg, err := loadConfig(cmd)
	if errors.Is(err, fs.ErrNotExist) && configPath(cmd) == config.DefaultPath {
		return rpc, operator, nil
	}
	if err != nil {
		return "", operator, err
	}
	configured := cfg.Operator
	if named, err := cfg.Desk(desk.String()); err == nil {
		if !named.Deployed {
			return "", operator, fmt.Errorf("desk %q has no contract to seal with: 'sealbook desk deploy' makes one", named.Name)
		}
		configured = named.Operator
	}
	if f.keystore == "" || sameFile(f.keystore, configured.Keystore) {
		operator = configured.WithFile(f.keystore)
	}
	return cmp.Or(rpc, cfg.Chain.RPC), operator, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (f *sealerFlags) with(cmd *cobra.Command, signs bool, work func(*seal.Sealer) error) error {
	outliveReaders()
	desk, err := ledgerDesk(cmd)
	if err != nil {
		return err
	}
	rpc, operator, err := f.resolve(cmd, desk)
	if err != nil {
		return err
	}
	var key *ecdsa.PrivateKey
	if signs {
		if key, err = operator.Load(); err != nil {
			return exit(exitUsage, err)
		}
	}
	db, err := openDB(cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	if rpc == "" {
		last, err := ledger.New(db.Pool).Last(cmd.Context(), desk)
		if err != nil && !errors.Is(err, ledger.ErrNotFound) {
			return err
		}
		if err != nil || evm.KnownChain(uint64(last.ChainID)) == nil {
			return exit(exitUsage, errors.New("no RPC is known for this desk: give --rpc URL, or set "+config.EnvRPC))
		}
		rpc = evm.KnownChain(uint64(last.ChainID)).RPC
	}
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	sealer, err := seal.New(cmd.Context(), db.Pool, transport.RPC(rpc), desk, key, log)
	if err != nil {
		return err
	}
	return work(sealer)
}
