package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// A Job is an export and the publisher's upload.
type Job struct {
	Dir      string
	Upload   string       // a shell command, or ""
	Secrets  []string     // environment variables that the upload does not get
	Output   io.Writer    // the upload's
	Exported func(Report) // called for the first export, and each later one that changes something
}

// Once exports, and then uploads.
func (j Job) Once(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := New(pool, j.Dir).Export(ctx, func(r Report) error {
		j.Exported(r)
		return j.upload(ctx, r)
	})
	return err
}

// Watch looks for changes at an interval until ctx ends, and uploads after each. It
// outlasts a database or a host that is down: each failure is reported, and tried
// again later. It polls, since there is no LISTEN behind PgBouncer or on a replica.
func (j Job) Watch(ctx context.Context, pool *pgxpool.Pool, every time.Duration, failed func(error)) {
	e := New(pool, j.Dir)
	// The last run may have ended between an export and its upload.
	owed, first := true, true
	for wait := every; ; {
		finished := false
		report, err := e.Export(ctx, func(r Report) error {
			finished = true
			if first || r.Changed > 0 {
				j.Exported(r)
			} else if !owed {
				return nil
			}
			err := j.upload(ctx, r)
			owed, first = err != nil, false
			return err
		})
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			failed(err)
			owed = owed || !finished && report.Changed > 0
			wait = max(every, min(2*wait, time.Minute))
		default:
			wait = every
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// uploadLimit ends an upload that hangs, which would otherwise stop all publishing for good.
const uploadLimit = time.Hour

func (j Job) upload(ctx context.Context, r Report) error {
	if j.Upload == "" {
		return nil
	}
	if r.empty {
		return errors.New("the database has no record, so nothing was uploaded: an empty site could replace the only copy. If the database was lost, see 'sealbook restore'")
	}
	dir, err := filepath.Abs(j.Dir)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, uploadLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", j.Upload)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "powershell", "-NoProfile", "-Command", j.Upload)
	}
	cmd.Env = append(slices.DeleteFunc(os.Environ(), j.isSecret), "SEALBOOK_OUT="+dir)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = j.Output, j.Output, 5*time.Second
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the --exec command failed: %w", err) // its text may hold a token
	}
	return nil
}

// isSecret takes NAME=value. Windows reads a name in any letter case.
func (j Job) isSecret(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.ContainsFunc(j.Secrets, func(secret string) bool { return strings.EqualFold(secret, name) })
}
