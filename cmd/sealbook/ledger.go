package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/ledger/importer"
	"github.com/sealbook/sealbook/migrations"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

func init() { register(appendCommand, migrateCommand, snapshotCommand, mandateCommand) }

func addLedgerDeskFlag(cmd *cobra.Command) {
	cmd.Flags().String("desk", "", "the desk's `address`, or its name in the config")
}

// ledgerDesk reads --desk. An address needs no config, and a config with one desk needs no flag.
func ledgerDesk(cmd *cobra.Command) (base.Address, error) {
	flag, _ := cmd.Flags().GetString("desk")
	if address, err := base.ParseAddress(flag); err == nil {
		return address, nil
	}
	cfg, err := loadConfig(cmd)
	if errors.Is(err, fs.ErrNotExist) {
		return base.Address{}, exit(exitUsage, errors.New("--desk must be the desk's address: 0x and 40 hex digits"))
	} else if err != nil {
		return base.Address{}, err
	}
	desk, err := cfg.Desk(flag)
	if err != nil {
		return base.Address{}, exit(exitUsage, err)
	}
	return desk.Address, nil
}

func addChainIDFlag(cmd *cobra.Command) {
	cmd.Flags().Uint64("chain-id", 0, "the `id` of the desk's chain (default the config's)")
}

func ledgerChainID(cmd *cobra.Command) (uint64, error) {
	if cmd.Flags().Changed("chain-id") {
		return cmd.Flags().GetUint64("chain-id")
	}
	cfg, err := loadConfig(cmd)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, exit(exitUsage, errors.New("--chain-id is required when there is no config"))
	} else if err != nil {
		return 0, err
	}
	return cfg.Chain.ID, nil
}

func appendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "append FILE --desk ADDR --chain-id N",
		Short:   "Append records from JSON Lines",
		GroupID: groupLedger,
		Long: `Append one record from each line of FILE, or of standard input for -, and print
"<seq> <fingerprint>" for each once it is committed.

seq, and from version 1 prevHash and chain, are filled in where absent or null; where
given they must agree with the ledger. A record that is there already is not added again.

A line may also be {"record":…,"result":…,"private":…,"key":…}. result is published
and private is not; neither is hashed. A repeated key gives the earlier answer, which
makes it safe to retry.

It stops at the first bad line and names it; the lines before it stay. Exit 1 if the
record is invalid or does not fit the ledger, 2 if the line cannot be read.`,
		Example: "  sealbook append history.jsonl --desk 0x1234567890123456789012345678901234567890 --chain-id 4663",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			desk, err := ledgerDesk(cmd)
			if err != nil {
				return err
			}
			chainID, err := ledgerChainID(cmd)
			if err != nil {
				return err
			}
			input, err := openInput(cmd, args[0])
			if err != nil {
				return err
			}
			defer input.Close()
			db, err := openDB(cmd)
			if err != nil {
				return err
			}
			defer db.Close()
			err = importer.Import(cmd.Context(), ledger.New(db.Pool), chainID, desk, input, cmd.ErrOrStderr(), func(done []ledger.Appended) error {
				var lines bytes.Buffer
				for _, a := range done {
					fmt.Fprintln(&lines, a.Seq, a.Fingerprint)
				}
				_, err := lines.WriteTo(cmd.OutOrStdout())
				return err
			})
			return refuseInput(args[0], err)
		},
	}
	addDBFlags(cmd)
	addLedgerDeskFlag(cmd)
	addChainIDFlag(cmd)
	return cmd
}

// refuseInput names the file in err, and tells input that cannot be read from all else.
func refuseInput(name string, err error) error {
	if err == nil {
		return nil
	}
	code := exitFailed
	if errors.As(err, new(*canon.Error)) || errors.As(err, new(importer.ReadError)) {
		code = exitUsage
	}
	return exit(code, fmt.Errorf("%s: %w", inputName(name), err))
}

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "migrate",
		Short:   "Bring the database up to date",
		GroupID: groupLedger,
		Long: `Bring the database up to date. Every command that writes does this by itself;
serve and export only read, and ask for it after an upgrade.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			db, err := openDB(cmd)
			if err != nil {
				return err
			}
			defer db.Close()
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "The database is up to date, at schema", migrations.Latest())
			return err
		},
	}
	addDBFlags(cmd)
	return cmd
}

func snapshotCommand() *cobra.Command {
	return putCommand("snapshot", "SHA-256", (*ledger.Ledger).PutSnapshot, base.Hash.Digits)
}

func mandateCommand() *cobra.Command {
	return putCommand("mandate", "fingerprint", (*ledger.Ledger).PutMandate, base.Hash.String)
}

func putCommand(noun, hashName string, put func(*ledger.Ledger, context.Context, base.Address, []byte) (base.Hash, error), spell func(base.Hash) string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "put FILE --desk ADDR",
		Short: "Store a " + noun + " and print its " + hashName,
		Long: `Store a ` + noun + `, which is any JSON object, and print the ` + hashName + ` by which a record
names it. What is stored, hashed and published is its canonical form, as 'sealbook canon'
prints it. FILE may be - for standard input.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			desk, err := ledgerDesk(cmd)
			if err != nil {
				return err
			}
			data, err := readInput(cmd, args[0])
			if err != nil {
				return err
			}
			db, err := openDB(cmd)
			if err != nil {
				return err
			}
			defer db.Close()
			hash, err := put(ledger.New(db.Pool), cmd.Context(), desk, data)
			if err != nil {
				return refuseInput(args[0], err)
			}
			if noun == "snapshot" && hash != sha256.Sum256(data) {
				cmd.PrintErrln("note: the file is not canonical, so its own SHA-256 differs; show the model what 'sealbook canon' prints")
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), spell(hash))
			return err
		},
	}
	addDBFlags(cmd)
	addLedgerDeskFlag(cmd)
	group := &cobra.Command{Use: noun, Short: "Store a " + noun + " for your own agent's records", GroupID: groupLedger}
	group.AddCommand(cmd)
	return group
}
