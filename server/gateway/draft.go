package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// version is that of the records that the gateway writes.
const version = 4

// writeLimit bounds one write to the ledger, with its wait for its turn.
const writeLimit = 20 * time.Second

// A draft is a record before the ledger has given it its place.
type draft struct {
	kind, title          string
	call, follows, trade canon.Value
	files                []canon.Value
	awaited              *ledger.Awaited // may be nil
	bodies               []ledger.Body
	run                  base.Hash
	check                check // may be nil
}

// A check may refuse a record with a [*refusal]. It is made under the desk's lock, with the record's date.
type check func(ctx context.Context, locked *ledger.Ledger, date base.Time) error

// runOf gives the run that a request is in, which is zero for none.
func (g *Gateway) runOf(r *http.Request) base.Hash {
	name := cmp.Or(r.Header.Get(RunHeader), g.Run)
	if name == "" {
		return base.Hash{}
	}
	return base.SHA256([]byte(name))
}

// visibility is who may read a file.
type visibility int

const (
	public    visibility = iota
	private              // until it is revealed
	discarded            // for it holds a credential: it is named like a private file, and never stored
)

func (g *Gateway) visibility(name string, holdsCredential bool) visibility {
	switch {
	case holdsCredential:
		return discarded
	case g.Bodies.withholds(name):
		return private
	}
	return public
}

func (d *draft) addFile(name string, content []byte, v visibility) {
	body, hash := ledger.Body{Content: content}, base.SHA256(content)
	if v != public {
		body.SaltFile = archive.SaltFile(randomHash(), hash)
		hash = base.SHA256(body.SaltFile)
	}
	d.files = append(d.files, canon.Object("name", name, "sha256", hash.Digits(), "salted", v != public))
	if v != discarded {
		d.bodies = append(d.bodies, body)
	}
}

func randomHash() (h base.Hash) {
	_, _ = rand.Read(h[:]) // it never fails
	return h
}

func (g *Gateway) now() base.Time { return base.Time(g.Now().UnixMilli()) }

func (g *Gateway) encode(d *draft, date base.Time) []byte {
	return canon.Object("schemaVersion", version, "kind", d.kind, "chainId", g.ChainID, "desk", g.Desk, "decidedAt", date, "mandate", nil,
		"title", d.title, "files", d.files, "call", d.call, "follows", d.follows, "trade", d.trade).Raw()
}

// append is seen through although the client hangs up or the gateway is stopping.
func (g *Gateway) append(d *draft, key string) (ledger.Appended, error) {
	ctx, cancel := context.WithTimeout(context.Background(), writeLimit)
	defer cancel()
	select {
	case g.turn <- struct{}{}:
		defer func() { <-g.turn }()
	case <-ctx.Done():
		return ledger.Appended{}, ctx.Err()
	}
	date := g.now()
	entry := ledger.Entry{Record: g.encode(d, date), Bodies: d.bodies, Awaited: d.awaited, Key: key, Run: d.run}
	if d.check != nil {
		entry.Check = func(ctx context.Context, locked *ledger.Ledger) error { return d.check(ctx, locked, date) }
	}
	return g.Ledger.Append(ctx, g.ChainID, g.Desk, entry)
}
