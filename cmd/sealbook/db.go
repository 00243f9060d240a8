package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sealbook/sealbook/internal/config"
	"github.com/sealbook/sealbook/ledger/pg"
)

// addDBFlags gives a command, and those under it, the flags that openDB reads.
func addDBFlags(cmd *cobra.Command) {
	// The default is not shown, since it may hold a password.
	cmd.PersistentFlags().String("db", "", "the Postgres `URL` (default $DATABASE_URL, or a private Postgres in the config's data folder)")
	if cmd.PersistentFlags().Lookup("config") == nil {
		addConfigFlag(cmd)
	}
}

// dbOptions say where the command's database is.
func dbOptions(cmd *cobra.Command) (pg.Options, error) {
	flag, _ := cmd.Flags().GetString("db")
	options := pg.Options{URL: cmp.Or(flag, os.Getenv("DATABASE_URL")), Log: cmd.ErrOrStderr()}
	if options.URL != "" {
		return options, nil
	}
	cfg, err := loadConfig(cmd)
	if errors.Is(err, fs.ErrNotExist) && configPath(cmd) == config.DefaultPath {
		err = exit(exitUsage, errors.New("no database: give --db URL, set DATABASE_URL, or run 'sealbook init' for a private one"))
	}
	if err != nil {
		return options, err
	}
	options.Dir = filepath.Join(cfg.Data, "postgres")
	return options, nil
}

// openDB opens the command's database and brings it up to date. Close it.
func openDB(cmd *cobra.Command) (*pg.DB, error) { return openDBWith(cmd, pg.Migrate) }

func openDBWith(cmd *cobra.Command, schema pg.Schema) (*pg.DB, error) {
	options, err := dbOptions(cmd)
	if err != nil {
		return nil, err
	}
	options.Schema = schema
	return openDBAt(cmd, options)
}

func openDBAt(cmd *cobra.Command, options pg.Options) (*pg.DB, error) {
	db, err := pg.Open(cmd.Context(), options)
	if errors.Is(err, pg.ErrBadURL) {
		err = exit(exitUsage, err)
	}
	return db, err
}
