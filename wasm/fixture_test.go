//go:build !js

package main_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/doctest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/site"
)

// records is enough files of them for an audit to start its workers.
const records = 40 * archive.LinesPerFile

// world is a Desk on a real chain, with a history sealed by one checkpoint, in
// a published folder on a plain host that compresses nothing.
type world struct {
	RPC, Desk, Tx string
	Dir, Site     string
	// Folder is the URL of data/<desk>; under Site+"/forged", record ForgedSeq has been changed.
	Folder    string
	Records   int
	ForgedSeq int
}

func newWorld(t *testing.T) world {
	chain := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true})
	operator := devnet.Key("operator")
	desk := chain.DeployDesk(contracts.Setup{Owner: devnet.AddressOf(devnet.Key("owner")), Operator: devnet.AddressOf(operator)})

	var lines []string
	var last base.Hash
	for seq := 1; seq <= records; seq++ {
		line := canon.Object("schemaVersion", 0, "kind", "decision", "chainId", chain.ID, "desk", desk, "seq", seq, "prevHash", last,
			"createdAt", chain.Now().UTC().Format(time.RFC3339), "trigger", "tick", "mode", "shadow", "outcome", "WAITED",
			"evidence", []canon.Value{}).Bytes()
		last = base.Keccak(line)
		lines = append(lines, string(line))
	}
	receipt, err := chain.Send(operator, desk, contracts.Pack("checkpoint", last, big.NewInt(chain.Now().Unix()+60)))
	check(t, err)
	seal := archive.Seal{ChainSeq: 1, DecisionHash: last, TxHash: base.Hash(receipt.TxHash), BlockNumber: receipt.BlockNumber.Uint64(), RecordSeq: records}

	w := world{RPC: chain.URL, Desk: desk.String(), Tx: seal.TxHash.String(), Dir: t.TempDir(), Records: records, ForgedSeq: records - 1}
	publish := func(root string) {
		folder := filepath.Join(w.Dir, root, archive.DeskPath(desk))
		for k := range records / archive.LinesPerFile {
			write(t, folder, archive.RecordsPath(int64(k)), strings.Join(lines[k*archive.LinesPerFile:][:archive.LinesPerFile], "\n")+"\n")
		}
		write(t, folder, archive.SealsPath(0), string(seal.Value().Bytes())+"\n")
		write(t, folder, archive.HeadPath, string(archive.Head{ChainID: chain.ID, Desk: desk, Records: records, Seals: 1}.Value().Bytes()))
		write(t, filepath.Join(w.Dir, root), "proof.json",
			fmt.Sprintf(`{"proof":1,"records":[%s],"seal":{"txHash":%q}}`, strings.Join(lines[records-3:], ","), w.Tx))
	}
	publish(".")
	lines[w.ForgedSeq-1] = strings.Replace(lines[w.ForgedSeq-1], "WAITED", "DECLINED", 1)
	publish("forged")

	verifier, err := fs.Sub(site.FS(), "verifier")
	check(t, err)
	check(t, os.CopyFS(filepath.Join(w.Dir, "verifier"), verifier))
	w.Site = serve(t, http.FileServer(http.Dir(w.Dir)))
	w.Folder = w.Site + "/" + archive.DeskPath(desk)
	return w
}

// JSON hands the world to a script.
func (w world) JSON() string {
	text, _ := json.Marshal(w)
	return string(text)
}

// serve runs a handler on an origin of its own, with open CORS.
func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		// Workers are counted by their requests, and a browser caches a file for a tenth of its age.
		if strings.HasSuffix(r.URL.Path, "/worker.js") {
			w.Header().Set("Cache-Control", "no-store")
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

// source reads a file of the checkout.
func source(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(doctest.Root(t), path))
	check(t, err)
	return string(text)
}

// run runs a program that must succeed, and end by itself.
func run(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	hang := time.AfterFunc(10*time.Minute, func() { cmd.Process.Kill() })
	defer hang.Stop()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
