// Package watch keeps watch on someone else's desk. It holds a checked copy of
// what the desk publishes, and says when that is rewritten or needs a reader's
// attention. It needs no database, config or key.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/tools/watch/rpccache"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/target"
	"github.com/sealbook/sealbook/shared/verify"
)

// Options say what to watch, and how to reach it.
type Options struct {
	Target    string       // anything that an audit takes
	Desk      base.Address // picks one of a site's desks; may be zero
	Dir       string
	RPC       []string
	Transport evm.Transport
	Files     archive.Fetcher
	Now       func() base.Time
	// Send, if set, is given each notice until it returns nil.
	Send       func(context.Context, notify.Notice) error
	OnProgress func(verify.Progress)
}

// A Watch holds the lock on a copy's folder until it is closed.
type Watch struct {
	Options
	copy *localCopy
}

// Open takes a folder that is new, empty, or holds a copy already.
func Open(o Options) (*Watch, error) {
	if err := rpcs.CheckURLs(o.RPC); err != nil {
		return nil, &verify.InputError{Message: err.Error()}
	}
	kept, err := openCopy(o.Dir)
	if err != nil {
		return nil, &verify.InputError{Message: err.Error()}
	}
	return &Watch{o, kept}, nil
}

// Close lets another watch use the folder.
func (w *Watch) Close() error { return w.copy.lock.Unlock() }

// A Round is what one round found.
type Round struct {
	Verdict verify.Verdict
	Summary string
	// Audit is of the copy with what the site added, or nil if there was nothing to audit.
	Audit *verify.AuditReport
	// Records counts those in the copy, and New those that this round added.
	Records, New int64
	// Notices are all that hold now, whether or not they have been sent before.
	Notices []notify.Notice
	// Warnings are about the watch itself, and leave the verdict alone.
	Warnings []string
}

var gravity = []verify.Verdict{"", verify.Verified, verify.Unsealed, verify.Inconclusive, verify.Failed}

// worsen keeps the first of the gravest findings.
func (r *Round) worsen(verdict verify.Verdict, format string, args ...any) {
	if slices.Index(gravity, verdict) > slices.Index(gravity, r.Verdict) {
		r.Verdict, r.Summary = verdict, fmt.Sprintf(format, args...)
	}
}

func (r *Round) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// A round is the state of one call of [Watch.Round].
type round struct {
	*Watch
	Round
	site  target.Desk // its Head is zero while the site cannot be read
	next  update
	chain *reading // nil unless the RPCs answered and agreed
	cache *rpccache.Cache
	// takenBack is a record of which the site no longer serves a file, or 0.
	takenBack int64
}

// Round fetches and checks what is new, and sends the notices that are due. Its
// error is a *verify.InputError, the context's, or one of the local disk.
func (w *Watch) Round(ctx context.Context) (Round, error) {
	r := &round{Watch: w}
	before := w.copy.Head.Records
	err := r.run(ctx)
	// A live desk may act between the reading of head.json and of the chain.
	if err == nil && r.siteCaughtUp(ctx) {
		r = &round{Watch: w}
		err = r.run(ctx)
	}
	if err != nil {
		return Round{}, err
	}
	r.Records, r.New = w.copy.Head.Records, w.copy.Head.Records-before
	if err := r.notify(ctx); err != nil {
		return Round{}, err
	}
	if r.cache != nil {
		err = r.cache.Save(writeFile)
	}
	if !w.copy.Head.Desk.IsZero() && !w.copy.Adopted {
		if _, bad := export.Mirror(ctx, w.Dir); bad != nil {
			r.warn("The copy's pages could not be written: %v", bad)
		}
	}
	return r.Round, errors.Join(err, ctx.Err())
}

func (r *round) run(ctx context.Context) error {
	defer os.RemoveAll(r.copy.own(incomingDir))
	r.next = update{copy: r.copy, Head: r.copy.Head, staged: map[string]digest{}}
	if err := r.openSite(ctx); err != nil {
		return err
	}
	whole, err := r.mendCopy(ctx)
	if err == nil && whole {
		err = r.download(ctx)
	}
	if err == nil {
		err = r.recallRewrites()
	}
	if err != nil || !whole || r.next.Desk.IsZero() {
		return errors.Join(err, ctx.Err())
	}
	if err := r.audit(ctx); err != nil {
		return err
	}
	switch unchanged := r.next.addsNothing() && r.copy.Confirmed; {
	// The site may be down, or may not have heard of the change yet.
	case unchanged && r.has("seals", verify.Fail):
		r.worsen(verify.Inconclusive, "The chain no longer has an action that it had before, and the site shows nothing newer. A reorganisation may explain it.")
		return nil
	case r.Audit.Verdict == verify.Failed:
		return r.keepRefused()
	default:
		r.copy.Confirmed = unchanged || r.chain != nil && r.eventsRead()
	}
	if r.Audit.Verdict == verify.Inconclusive {
		r.worsen(verify.Inconclusive, "%s", r.Audit.Summary)
	}
	// Only the chain can show that an action which was published has been reorganised away.
	if r.next.Seals >= r.copy.Head.Seals || r.Audit.Verdict != verify.Inconclusive {
		if err := r.copy.commit(r.next); err != nil {
			return err
		}
	}
	if err := r.checkRecords(ctx); err != nil {
		return err
	}
	r.Audit.FilesCheckedApart(r.copy.withheldFiles())
	r.worsen(r.Audit.Verdict, "%s", r.Audit.Summary)
	return r.lookForSignatures(ctx)
}

func (r *round) openSite(ctx context.Context) error {
	kept, want := r.copy.Desk, r.Desk
	if want.IsZero() {
		want = kept
	}
	site, err := target.Open(ctx, r.Files, r.Target, want)
	if !site.Place.HasDesk {
		site.Place.Desk = site.Head.Desk
	}
	// With a count of none, no reader of the copy would look for the signatures that it has kept.
	site.Head.Signatures = cmp.Or(site.Head.Signatures, r.copy.Head.Signatures)
	r.site = site
	_, unavailable := errors.AsType[*archive.FileError](err)
	switch desk := site.Place.Desk; {
	case ctx.Err() != nil:
		return ctx.Err()
	case !desk.IsZero() && !kept.IsZero() && desk != kept:
		return &verify.InputError{Message: fmt.Sprintf("%s holds the copy of desk %s, and the target is desk %s: give each desk a folder of its own", r.Dir, kept, desk)}
	case !desk.IsZero() && !want.IsZero() && desk != want:
		return &verify.InputError{Message: fmt.Sprintf("the target is desk %s, not %s", desk, want)}
	case err != nil && !unavailable && kept.IsZero():
		return &verify.InputError{Message: err.Error()}
	case err != nil:
		r.site.Head = archive.Head{}
		r.unreadable(err)
	case kept.IsZero():
		r.copy.Desk = desk
	}
	return nil
}

func (r *round) unreadable(err error) {
	r.worsen(verify.Inconclusive, "The site could not be read in full, which is no sign of a fault: %v.", err)
}

func (r *round) audit(ctx context.Context) error {
	if err := r.auditOnce(ctx); err != nil {
		return err
	}
	// Old seals files and old RPC answers may have been wrong when they were taken, and must not accuse anyone now.
	failed := r.Audit.Verdict == verify.Failed
	if failed && !r.copy.Head.Desk.IsZero() || r.cache.Reused() && r.chain != nil && !r.eventsRead() {
		if r.next.Head == r.site.Head {
			if _, err := r.stageSeals(ctx, r.next, 0); err != nil {
				return err
			}
		}
		if err := os.RemoveAll(r.copy.own(cacheDir)); err != nil {
			return err
		}
		return r.auditOnce(ctx)
	}
	return nil
}

func (r *round) auditOnce(ctx context.Context) (err error) {
	r.cache = rpccache.Open(r.Transport, r.copy.own(cacheDir))
	o := verify.Options{Transport: r.cache, Files: r.next, RPC: r.RPC, OfferedRPC: r.site.Place.RPC, OnProgress: r.OnProgress, Parallel: runtime.GOMAXPROCS(0)}
	o.RecordsOnly = true // checkRecords checks each record's files, once
	// The audit would wait for the same RPC a second time.
	if r.chain, err = r.readChain(ctx); errors.Is(err, evm.ErrUnreachable) {
		r.worsen(verify.Inconclusive, "The history could not be checked. %s", rpcs.Sentence(err))
		o.Transport = nil
	}
	r.Audit, err = verify.Audit(ctx, archive.DeskPath(r.copy.Desk), o)
	return err
}

func (r *round) eventsRead() bool { return !r.has("events", verify.Unknown) }

// has reports whether a step of the audit came to a status.
func (r *round) has(id string, status verify.Status) bool {
	return slices.ContainsFunc(r.Audit.Checks, func(s verify.Step) bool { return s.ID == id && s.Status == status })
}

func (r *round) siteCaughtUp(ctx context.Context) bool {
	if r.Verdict != verify.Inconclusive || r.Audit == nil || r.site.Head.Desk.IsZero() || r.Audit.Actions <= r.site.Head.Seals {
		return false
	}
	if r.Transport.Wait(ctx, base.Second) != nil {
		return false
	}
	head, err := r.site.Folder.Head(ctx)
	return err == nil && head.Seals > r.site.Head.Seals
}

func (r *round) progress(phase string, done, total int64) {
	if r.OnProgress != nil {
		r.OnProgress(verify.Progress{Phase: phase, Done: done, Total: total})
	}
}
