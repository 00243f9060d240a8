package watch_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/notify"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/tools/watch"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

var owner, operator = devnet.Key("owner"), devnet.Key("operator")

// A rig is an operator with a Desk and a site, and a reader who watches them.
type rig struct {
	*testing.T
	chain   *devnet.Chain
	rpc     *devnettest.Proxy
	desk    base.Address
	records []canon.Value
	seals   []archive.Seal
	head    base.Hash

	site, url, dir string
	requests       atomic.Int64
	status         atomic.Int64 // that the host answers with in place of any file
	sent           []notify.Notice
	refusal        error // of the webhook
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, chain: devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true}), site: t.TempDir(), dir: t.TempDir()}
	r.desk = r.chain.DeployDesk(r.chain.Setup(devnet.AddressOf(owner), devnet.AddressOf(operator), devnet.Dollars(100), devnet.Dollars(1000)))
	r.rpc = devnettest.NewProxy(t, r.chain, devnettest.Faults{})
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if r.requests.Add(1); r.status.Load() != 0 {
			w.WriteHeader(int(r.status.Load()))
			_, _ = w.Write([]byte("<html>Back soon</html>"))
			return
		}
		http.FileServer(http.Dir(r.site)).ServeHTTP(w, req)
	}))
	t.Cleanup(host.Close)
	r.url = host.URL
	r.must(os.MkdirAll(filepath.Join(r.site, "data"), 0o755))
	r.must(os.WriteFile(filepath.Join(r.site, archive.IndexPath), []byte(`{"v":1,"desks":[{"desk":"`+r.desk.String()+`"}]}`), 0o644))
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) now() base.Time { return base.Time(r.chain.Now().UnixMilli()) }

func (r *rig) fingerprint(seq int) base.Hash {
	if seq == 0 {
		return base.Hash{}
	}
	return base.Keccak(r.records[seq-1].Bytes())
}

func (r *rig) append(body canon.Value) {
	r.records = append(r.records, body.With("seq", len(r.records)+1).With("prevHash", r.fingerprint(len(r.records))).With("decidedAt", r.now()).
		With("chain", canon.Object("seqBefore", len(r.seals), "headBefore", r.head)))
}

// add records so many entries that name no file.
func (r *rig) add(n int) {
	entry, err := canon.Parse(ledgertest.Entry(r.desk, "", false).Record)
	r.must(err)
	for range n {
		r.append(entry.With("files", []canon.Value{}))
	}
}

// rewrite gives a record another title, and links the later ones to it again.
func (r *rig) rewrite(seq int) {
	r.records[seq-1] = r.records[seq-1].With("title", "Just as I said")
	for i := seq; i < len(r.records); i++ {
		r.records[i] = r.records[i].With("prevHash", r.fingerprint(i))
	}
}

func (r *rig) send(key *ecdsa.PrivateKey, method string, args ...any) (base.Hash, uint64) {
	receipt, err := r.chain.Send(key, r.desk, contracts.Pack(method, args...))
	r.must(err)
	return base.Hash(receipt.TxHash), receipt.BlockNumber.Uint64()
}

func (r *rig) seal() {
	hash := r.fingerprint(len(r.records))
	tx, block := r.send(operator, "checkpoint", hash, big.NewInt(r.chain.Now().Unix()+60))
	r.seals = append(r.seals, archive.Seal{ChainSeq: int64(len(r.seals) + 1), DecisionHash: hash, TxHash: tx, BlockNumber: block, RecordSeq: int64(len(r.records))})
	r.head = evm.NextHead(r.head, uint64(len(r.seals)), hash)
}

func (r *rig) onSite(name string) string {
	return filepath.Join(r.site, archive.DeskPath(r.desk), name)
}
func (r *rig) inCopy(name string) string { return filepath.Join(r.dir, archive.DeskPath(r.desk), name) }

func (r *rig) read(path string) []byte {
	r.Helper()
	data, err := os.ReadFile(path)
	r.must(err)
	return data
}

func (r *rig) put(name string, data []byte) {
	r.must(os.MkdirAll(filepath.Dir(r.onSite(name)), 0o755))
	r.must(os.WriteFile(r.onSite(name), data, 0o644))
}

func (r *rig) publish() {
	files := map[string][]byte{}
	for i, record := range r.records {
		name := archive.RecordsPath(archive.FileOf(int64(i + 1)))
		files[name] = append(append(files[name], record.Bytes()...), '\n')
	}
	for _, seal := range r.seals {
		name := archive.SealsPath(archive.FileOf(seal.ChainSeq))
		files[name] = append(append(files[name], seal.Value().Bytes()...), '\n')
	}
	for name, data := range files {
		r.put(name, data)
	}
	r.count(len(r.records), len(r.seals))
}

func (r *rig) count(records, seals int) {
	r.put(archive.HeadPath, archive.Head{ChainID: r.chain.ID, Desk: r.desk, Records: int64(records), Seals: int64(seals)}.Value().Bytes())
}

// impatient does not wait between tries.
type impatient struct{ transport.Native }

func (impatient) Wait(ctx context.Context, _ base.Time) error { return ctx.Err() }

func (r *rig) options() watch.Options {
	return watch.Options{
		Target: r.url, Dir: r.dir, RPC: []string{r.rpc.URL}, Transport: impatient{}, Files: transport.Native{}, Now: r.now,
		Send: func(_ context.Context, n notify.Notice) error {
			if r.refusal == nil {
				r.sent = append(r.sent, n)
			}
			return r.refusal
		},
	}
}

// round opens the copy anew each time, as "watch --once" does.
func (r *rig) round(want verify.Verdict, says string) watch.Round {
	r.Helper()
	w, err := watch.Open(r.options())
	r.must(err)
	defer w.Close()
	round, err := w.Round(r.Context())
	r.must(err)
	if round.Verdict != want || !strings.Contains(round.Summary, says) {
		r.Fatalf("%s: %s\nwant %s with %q", round.Verdict, round.Summary, want, says)
	}
	return round
}

// wantSent checks the events of the notices sent since it was last called, and gives their text.
func (r *rig) wantSent(want string) (text string) {
	r.Helper()
	var events []string
	for _, n := range r.sent {
		events, text = append(events, n.Event), text+n.Text+"\n"
	}
	if r.sent = nil; strings.Join(events, " ") != want {
		r.Fatalf("sent %q, want %q:\n%s", events, want, text)
	}
	return text
}

// started is a rig whose reader has kept so many sealed records.
func started(t *testing.T, records int) *rig {
	r := newRig(t)
	r.add(records)
	r.seal()
	r.publish()
	r.round(verify.Verified, "")
	return r
}

func (r *rig) auditCopy(want verify.Verdict, records int64) {
	r.Helper()
	report, err := verify.Audit(r.Context(), r.dir+"/"+archive.DeskPath(r.desk), verify.Options{Transport: impatient{}, Files: transport.Native{}, RPC: []string{r.rpc.URL}, Deep: true})
	r.must(err)
	if report.Verdict != want || report.Records != records {
		r.Fatalf("the copy has %d records and is %s: %s", report.Records, report.Verdict, report.Summary)
	}
}

// evidence gives the files of this name in the evidence, joined.
func (r *rig) evidence(pattern string) []byte {
	paths, err := filepath.Glob(filepath.Join(r.dir, "evidence", pattern))
	r.must(err)
	var all [][]byte
	for _, path := range paths {
		all = append(all, r.read(path))
	}
	return bytes.Join(all, nil)
}
