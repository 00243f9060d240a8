package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// An entry is a record that the agent asks for. [Gateway.readEntry] begins one, its route completes it, and [Gateway.appendEntry] records it.
type entry struct {
	title          string
	key            string      // in the ledger; "" for none
	follows, trade canon.Value // follows is a seq, or null
	files          []entryFile
	// isPublic is whether the agent's own files are published, by "public" or else by --bodies.
	isPublic bool
	// askedPublic is whether it said "public": true.
	askedPublic bool

	check   check // may be nil; it is not made for a repeated key
	sealNow bool
}

type entryFile struct {
	name     string
	content  []byte
	isPublic bool
}

// appendEntry records an entry and answers with its place. A repeated key gives the earlier place if the content is the same.
func (g *Gateway) appendEntry(w http.ResponseWriter, r *http.Request, e *entry) *refusal {
	d := &draft{kind: "entry", title: e.title, follows: e.follows, trade: e.trade, run: g.runOf(r), check: e.check}
	for _, f := range e.files {
		if len(f.content) > maxBody { // UTF-16 can grow
			return refuse(http.StatusRequestEntityTooLarge, "the %s is over the limit of %d MiB", f.name, maxBody>>20)
		}
		v := private
		if f.isPublic {
			v = public
		}
		d.addFile(f.name, f.content, v)
	}
	appended, err := g.append(d, e.key)
	if err == nil && !appended.New {
		err = g.checkRepeat(r.Context(), e, appended.Seq)
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	if errors.Is(err, ledger.ErrConflict) || errors.As(err, new(*record.InvalidError)) || errors.As(err, new(*canon.Error)) {
		return refuse(http.StatusBadRequest, "%s", err)
	} else if err != nil {
		return g.ledgerFailed(err)
	}
	if e.sealNow && g.SealNow != nil {
		g.SealNow()
	}
	g.sendPlace(w, r, appended.Seq, appended.Fingerprint)
	return nil
}

// checkRepeat refuses an entry whose key is that of another, since a 200 would say that this one is recorded.
func (g *Gateway) checkRepeat(ctx context.Context, e *entry, seq int64) error {
	differs := func(what string) error {
		return refuse(http.StatusConflict, "record %d has this key, and differs in its %s, so this one is not recorded: give it a key of its own", seq, what)
	}
	earlier, err := g.Ledger.Record(ctx, g.Desk, seq)
	if err != nil {
		return err
	}
	v, files := earlier.Value(), earlier.Files()
	switch {
	case v.Get("title").Str() != e.title:
		return differs("title")
	case !v.Get("trade").Equal(e.trade):
		return differs("trade")
	case !e.follows.IsNull() && !v.Get("follows").Equal(e.follows): // a null one may have been filled in by its run
		return differs("follows")
	case !slices.EqualFunc(files, e.files, func(a record.File, b entryFile) bool { return a.Name == b.name }):
		return differs("files")
	}
	for i, f := range e.files {
		content, withheld, err := g.Ledger.Content(ctx, earlier, files[i])
		switch {
		case errors.Is(err, ledger.ErrNotFound):
			return refuse(http.StatusConflict, "record %d has this key, and its %s is lost, so it cannot be compared with this one", seq, f.name)
		case err != nil:
			return err
		case !sameJSON(content, f.content):
			return differs(f.name)
		case withheld && e.askedPublic:
			return refuse(http.StatusConflict, "record %d has this key, and its %s is withheld: 'sealbook reveal %[1]d' publishes it", seq, f.name)
		}
	}
	return nil
}

// sameJSON lets a retry space or order its members otherwise. It does not compare
// canonical forms, in which two amounts in wei can round to the same number.
func sameJSON(a, b []byte) bool {
	const largestDecoded = 1 << 20 // decoding can take fifty times the text's size
	if same := bytes.Equal(a, b); same || max(len(a), len(b)) > largestDecoded {
		return same
	}
	var values [2]any
	for i, text := range [][]byte{a, b} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}

// seqOf finds a record by its fingerprint, or by its call's id.
func (g *Gateway) seqOf(r *http.Request, name string) (seq canon.Value, _ *refusal) {
	var found *record.Record
	err := ledger.ErrNotFound
	if fingerprint, bad := base.ParseHash(name); bad == nil {
		found, err = g.Ledger.Find(r.Context(), g.Desk, fingerprint)
	} else if id, bad := base.ParseHash("0x" + name); bad == nil {
		found, err = g.Ledger.FindByKey(r.Context(), g.Desk, callKey(id))
	}
	if errors.Is(err, ledger.ErrNotFound) {
		return seq, refuse(http.StatusBadRequest, "follows must name one of this desk's records: by its seq as a number, its fingerprint, or its call's %s header", CallHeader)
	} else if err != nil {
		return seq, g.ledgerFailed(err)
	}
	return canon.Of(found.Seq), nil
}

func (g *Gateway) ledgerFailed(err error) *refusal {
	g.Log.Error("the ledger failed", "error", err)
	return ledgerDown
}

// sendPlace answers with where a record is. With no SiteURL, its page is on this server, under the name by which the client knows it.
func (g *Gateway) sendPlace(w http.ResponseWriter, r *http.Request, seq int64, fingerprint base.Hash) {
	scheme := "http"
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https"
	}
	site := cmp.Or(strings.TrimRight(g.SiteURL, "/"), scheme+"://"+cmp.Or(r.Host, "localhost"))
	sendJSON(w, http.StatusOK, map[string]any{
		"seq": seq, "fingerprint": fingerprint.String(),
		"url": fmt.Sprintf("%s/decision.html?desk=%s&seq=%d", site, g.Desk, seq),
	})
}
