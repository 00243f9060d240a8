package watch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/ledger/ondisk"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/verify"
)

// The events of a watch's notices, beside notify.SealOverdue.
const (
	eventFailed       = "failed"
	eventInconclusive = "inconclusive"
	eventUnpublished  = "unpublished"
	eventSilence      = "silence"
	eventOperator     = "new_operator"
	eventPaused       = "paused"
	eventTakenBack    = "taken_back"
	eventWithdrawal   = "large_withdrawal"
)

const (
	// patience is how long a site may lag behind the chain, or stay unchecked, before that is worth a notice.
	patience = base.Hour
	// quietAfter is a day with some slack, since a running agent records and seals at least once a day.
	quietAfter = 26 * base.Hour
	// maxUnsent bounds the notices that wait for a webhook which is down.
	maxUnsent = 100
)

type noticeState struct {
	Operator base.Address
	Block    uint64 // through which the desk's changes have been read; 0 before the first reading
	Logs     *logCursor
	// When the watch first saw each thing. An operator cannot put these off, as they can a record's date.
	Unpublished, Unsealed, Newest, Unchecked, Paused sighting
	Raised                                           map[string]string // the id of the last notice of each event
	Unsent                                           []notify.Notice
}

type sighting struct {
	Seq int64
	At  base.Time
}

// since gives the time at which this seq was first seen, or the one that it claims if that is earlier.
func (s *sighting) since(seq int64, now base.Time, claimed func() base.Time) base.Time {
	if s.Seq != seq {
		*s = sighting{seq, now}
		if at := claimed(); at != 0 {
			s.At = min(now, at)
		}
	}
	return s.At
}

// notify raises the notices that hold, saves them, and then sends those that are new.
func (r *round) notify(ctx context.Context) error {
	s := &r.copy.Notices
	if r.copy.Desk.IsZero() {
		return nil
	}
	r.noticeVerdict()
	if seq := r.takenBack; seq != 0 {
		r.raise(eventTakenBack, seq, seq, "its site no longer serves a file of record %d that it had published. The copy has it.", seq)
	} else if len(r.copy.Lapsed) == 0 {
		delete(s.Raised, eventTakenBack)
	}
	if r.chain != nil {
		r.noticeChanges(ctx)
		r.noticeDelays(ctx)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := r.copy.saveState(); err != nil || r.Send == nil || len(s.Unsent) == 0 {
		return err
	}
	for ; len(s.Unsent) > 0; s.Unsent = s.Unsent[1:] {
		if err := r.Send(ctx, s.Unsent[0]); err != nil {
			r.warn("A notice could not be sent, and waits for the next round: %v.", err)
			break
		}
	}
	return r.copy.saveState()
}

// raise adds a notice to the round. It is sent once for each cause.
func (r *round) raise(event string, cause any, seq int64, format string, args ...any) {
	s, address := &r.copy.Notices, r.copy.Desk
	n := notify.New(event, address, r.Now(), "Desk "+address.String()+": "+fmt.Sprintf(format, args...))
	n.ID, n.Seq, n.URL = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, address, event, " ", cause))), seq, r.agentPage()
	r.Notices = append(r.Notices, n)
	if r.Send != nil && s.Raised[event] != n.ID {
		s.Raised[event], s.Unsent = n.ID, append(s.Unsent[max(len(s.Unsent)-maxUnsent+1, 0):], n)
	}
}

// agentPage is the desk's page on the site, or "" if there is none or its URL holds a password.
func (r *round) agentPage() string {
	root, found := strings.CutSuffix(r.site.Folder.Location, archive.DeskPath(r.copy.Desk))
	if !found || !archive.IsURL(root) || strings.Contains(root, "@") {
		return ""
	}
	return root + "agent.html?desk=" + r.copy.Desk.String()
}

func (r *round) noticeVerdict() {
	s := &r.copy.Notices
	switch r.Verdict {
	case verify.Failed:
		r.raise(eventFailed, r.Summary, 0, "FAILED. %s", r.Summary)
	case verify.Inconclusive:
		if since := s.Unchecked.since(1, r.Now(), r.Now); r.Now()-since >= patience {
			r.raise(eventInconclusive, since, 0, "it could not be checked in full since %s. %s", minute(since), r.Summary)
		}
		return
	default:
		delete(s.Raised, eventFailed)
	}
	s.Unchecked = sighting{}
}

// noticeDelays goes by the chain's clock, on which the seals are dated too.
func (r *round) noticeDelays(ctx context.Context) {
	s, now, head := &r.copy.Notices, r.chain.block.Time, r.copy.Head
	if r.Audit == nil || r.Audit.Verdict == verify.Failed || !r.eventsRead() {
		return
	}
	if first := head.Seals + 1; r.Audit.Actions >= first {
		since := s.Unpublished.since(first, now, func() base.Time { return r.chain.timeOfAction(ctx, first, r.lastSealBlock(ctx)) })
		if now-since >= patience {
			r.raise(eventUnpublished, first, 0, "the chain shows %d of its actions, and the site only %d. Action %d has gone unpublished since %s.", r.Audit.Actions, head.Seals, first, minute(since))
		}
		return // the missing actions may be the very seals and records
	}
	if first := r.Audit.SealedThrough + 1; first <= head.Records {
		if since := s.Unsealed.since(first, now, func() base.Time { return r.dateOf(first) }); now-since > quietAfter {
			r.raise(notify.SealOverdue, first, first, "record %d has waited for its seal since %s. Until it is sealed, the operator can rewrite it.", first, minute(since))
		}
	}
	if last := head.Records; last > 0 {
		if since := s.Newest.since(last, now, func() base.Time { return r.dateOf(last) }); now-since > quietAfter {
			r.raise(eventSilence, last, last, "it has published nothing since record %d, at %s.", last, minute(since))
		}
	}
}

// lastSealBlock is where the copy says that its newest action is, or 0.
func (r *round) lastSealBlock(ctx context.Context) uint64 {
	total := r.copy.Head.Seals
	if seals, _ := ondisk.Folder(r.copy.path("")).Seals(ctx, archive.FileOf(total), total); len(seals) > 0 {
		return seals[len(seals)-1].BlockNumber
	}
	return 0
}

// dateOf gives the date that a kept record claims, or 0.
func (r *round) dateOf(seq int64) base.Time {
	rec, err := r.copy.record(seq)
	if err != nil {
		return 0
	}
	return rec.Date
}

func minute(t base.Time) string { return time.UnixMilli(int64(t)).UTC().Format("2006-01-02 15:04 UTC") }
