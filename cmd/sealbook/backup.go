package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sealbook/sealbook/internal/clock"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/ledger/backup"
	"github.com/sealbook/sealbook/ledger/pg"
)

func init() { register(backupCommand, restoreCommand) }

func backupCommand() *cobra.Command {
	var force, discard bool
	cmd := &cobra.Command{
		Use:     "backup [FILE]",
		Short:   "Save the whole database to one file",
		GroupID: groupLedger,
		Long: `Save the whole database, as it is at one moment, to a zip file. The agent may keep
running. FILE defaults to a name with the time in it, and may be - for standard output.

A backup holds private parts and unpublished desks, so keep it to yourself. It holds
no key and no config: keep copies of those too.

--force does not replace a backup that has records which the database lacks.`,
		Example: "  sealbook backup\n  sealbook backup nightly.zip --force",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := clock.Time().UTC().Format("sealbook-20060102-150405.zip")
			if len(args) > 0 {
				name = args[0]
			}
			if name == "-" && term.IsTerminal(int(os.Stdout.Fd())) {
				return exit(exitUsage, errors.New("a backup is not text: send it to a file or a pipe"))
			}
			there, err := os.Lstat(name)
			exists := name != "-" && err == nil
			if exists && !there.Mode().IsRegular() {
				return exit(exitUsage, fmt.Errorf("%s is not a plain file: give the backup's own name", name))
			} else if exists && !force && !discard {
				return exit(exitUsage, fmt.Errorf("%s exists: choose another name, or replace it with --force", name))
			}
			db, err := openDBWith(cmd, pg.AsItIs)
			if err != nil {
				return err
			}
			defer db.Close()
			if name == "-" {
				_, err := backup.Write(cmd.Context(), db.Pool, cmd.OutOrStdout())
				return err
			}
			if exists && !discard {
				if err := backup.CheckReplace(cmd.Context(), db.Pool, name); errors.Is(err, backup.ErrOnlyCopy) {
					return fmt.Errorf("%w. Restore it, choose another name, or give --discard-records", err)
				} else if err != nil {
					return err
				}
			}
			m, err := backup.Save(cmd.Context(), db.Pool, name)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Saved %s to %s\n", backupContents(m), name)
			}
			return err
		},
	}
	addDBFlags(cmd)
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	cmd.Flags().BoolVar(&discard, "discard-records", false, "replace FILE even if it has records that the database lacks, which are then lost")
	return cmd
}

func backupContents(m backup.Manifest) string {
	return fmt.Sprintf("%s, %s, %s and %s", counted(m.Rows("desks"), "desk"), counted(m.Rows("records"), "record"),
		counted(m.Rows("seals"), "seal"), counted(m.Rows("snapshots"), "snapshot"))
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore FILE|FOLDER|URL",
		Short:   "Restore a backup, or rebuild desks from their published files",
		GroupID: groupLedger,
		Long: `Restore a backup FILE, or the folder that it was unzipped to, into a database that
holds nothing yet.

Given the FOLDER or URL of a published site, or of one desk (data/<desk>), take in its
records, seals, results, snapshots, mandates and bodies instead. The database may hold
the start of the same history, as it does after an older backup. Only a backup has
private parts and withheld bodies. This checks the links, not the chain: run
'sealbook audit --deep' on the files first.

Restore the backup and then the published files before you start the agent, or it will
go on from an older record than its readers have seen.`,
		Example: "  sealbook restore nightly.zip\n  sealbook restore public",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			location, err := locate(args[0])
			if err != nil {
				return err
			}
			if backup.IsBackup(location) {
				return restoreBackup(cmd, args[0])
			}
			return restorePublished(cmd, location)
		},
	}
	addDBFlags(cmd)
	return cmd
}

func restoreBackup(cmd *cobra.Command, name string) error {
	db, err := openDBWith(cmd, pg.AsItIs)
	if err != nil {
		return err
	}
	defer db.Close()
	m, err := backup.Restore(cmd.Context(), db.Pool, name)
	if errors.Is(err, backup.ErrUnreadable) {
		return exit(exitUsage, err)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Restored %s, as of %s\n", backupContents(m), m.TakenAt.Format(time.RFC3339))
	cmd.PrintErrln("If more was published since, run 'sealbook restore' on that folder or URL before you start the agent.")
	return nil
}

func restorePublished(cmd *cobra.Command, location string) error {
	folders, err := backup.Folders(cmd.Context(), transport.Native{}, location)
	if err != nil {
		return exit(exitUsage, fmt.Errorf("cannot restore from there: %w", err))
	}
	db, err := openDB(cmd)
	if err != nil {
		return err
	}
	defer db.Close()
	var failures []error
	for _, folder := range folders {
		r, err := backup.Rebuild(cmd.Context(), db.Pool, folder)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", filepath.Base(folder.Location), err))
			continue
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Restored %s: %s (%d new) and %s\n", r.Desk, counted(r.Records, "record"), r.New, counted(r.Seals, "seal"))
		if len(r.Lacking) > 0 {
			cmd.PrintErrf("warning: left out %s, missing or changed, such as %s\n", counted(int64(len(r.Lacking)), "file"), r.Lacking[0])
		}
	}
	return errors.Join(failures...)
}
