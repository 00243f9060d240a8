package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// maxTitle is the limit of an entry's title, in characters.
const maxTitle = 1000

var entryMembers = []string{"title", "data", "key", "follows", "trade"}

// entry records anything that is not a call to the model.
func (g *Gateway) entry(w http.ResponseWriter, r *http.Request) *refusal {
	body, refused := readBody(w, r)
	if refused != nil {
		return refused
	}
	d, key, err := g.readEntry(body, g.credentialsOf(r))
	if err != nil {
		return refuse(http.StatusBadRequest, "%s", err)
	}
	if key != "" {
		// The earlier answer stands, whatever this entry says that it follows.
		if earlier, err := g.Ledger.FindByKey(r.Context(), g.Desk, key); err == nil {
			g.sendPlace(w, r, earlier.Seq, earlier.Fingerprint)
			return nil
		}
	}
	if d.follows.Kind() == canon.KindString {
		if d.follows, refused = g.seqOf(r, d.follows.Str()); refused != nil {
			return refused
		}
	}
	appended, err := g.append(d, key)
	if errors.Is(err, ledger.ErrConflict) || errors.As(err, new(*record.InvalidError)) || errors.As(err, new(*canon.Error)) {
		return refuse(http.StatusBadRequest, "%s", err)
	} else if err != nil {
		return g.ledgerFailed(err)
	}
	g.sendPlace(w, r, appended.Seq, appended.Fingerprint)
	return nil
}

// readEntry gives an entry's draft, and its key in the ledger.
func (g *Gateway) readEntry(saved []byte, secrets credentials) (d *draft, key string, err error) {
	body, err := canon.Decode(saved)
	if err != nil {
		return nil, "", err
	}
	if secrets.foundIn(body) {
		return nil, "", errors.New("the entry holds a credential, which must not be stored")
	}
	v, err := canon.Parse(body)
	if err != nil {
		return nil, "", err
	}
	for _, name := range v.Keys() {
		if !slices.Contains(entryMembers, name) {
			return nil, "", fmt.Errorf("an entry has no member %q, only %s: put the rest in data", shorten(name, 40), strings.Join(entryMembers, ", "))
		}
	}
	d = &draft{kind: "entry", title: v.Get("title").Str(), follows: v.Get("follows"), trade: v.Get("trade")}
	if strings.TrimSpace(d.title) == "" || utf8.RuneCountInString(d.title) > maxTitle {
		return nil, "", fmt.Errorf("an entry is a JSON object whose title is a string of 1 to %d characters", maxTitle)
	}
	switch given := v.Get("key"); {
	case given.Str() != "":
		// Hashed, so that a key may be of any length and is never taken for a call's.
		key = "entry:" + base.SHA256([]byte(given.Str())).Digits()
	case given.Kind() != canon.KindString && !given.IsNull():
		return nil, "", errors.New("an entry's key is a string")
	}
	if !v.Get("data").IsNull() {
		// The file is the member's own bytes, so that its writer can work out its hash.
		var members map[string]json.RawMessage
		if err := json.Unmarshal(body, &members); err != nil {
			return nil, "", err
		}
		if len(members["data"]) > maxBody { // UTF-16 can grow
			return nil, "", fmt.Errorf("the data is over the limit of %d MiB", maxBody>>20)
		}
		d.addFile("data", members["data"], g.visibility(false))
	}
	return d, key, nil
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

// sendPlace answers with where a record is. Its page is on this server, under the name by which the client knows it.
func (g *Gateway) sendPlace(w http.ResponseWriter, r *http.Request, seq int64, fingerprint base.Hash) {
	scheme := "http"
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https"
	}
	sendJSON(w, http.StatusOK, map[string]any{
		"seq": seq, "fingerprint": fingerprint.String(),
		"url": fmt.Sprintf("%s://%s/decision.html?desk=%s&seq=%d", scheme, cmp.Or(r.Host, "localhost"), g.Desk, seq),
	})
}
