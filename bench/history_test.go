package bench

import (
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/ledgertest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
)

// Five-minute looks, sealed once a day.
const (
	day  = 288
	year = 365 * day
)

// A history is a published desk whose records are sealed on a running chain.
type history struct {
	chain   *devnet.Chain
	desk    base.Address
	folder  string // data/<desk>
	records int
	bytes   int
}

// drafts are records of about 3 KB.
func drafts(desk base.Address) []canon.Value {
	all := make([]canon.Value, 1000)
	for i := range all {
		all[i] = ledgertest.Draft(desk, i+1)
	}
	return all
}

// newHistory links so many records, going round the given ones, and seals each day's.
func newHistory(b *testing.B, records int, bodies func(base.Address) []canon.Value) history {
	return newHistorySealed(b, records, day, bodies)
}

func newHistorySealed(b *testing.B, records int, sealEvery int64, bodies func(base.Address) []canon.Value) history {
	h := history{chain: devnettest.Start(b, devnet.Options{Start: devnettest.Tuesday, Still: true}), records: records}
	operator := devnet.Key("operator")
	h.desk = h.chain.DeployDesk(contracts.Setup{Owner: devnet.AddressOf(devnet.Key("owner")), Operator: devnet.AddressOf(operator)})
	h.folder = filepath.Join(b.TempDir(), archive.DeskPath(h.desk))
	formats := lineFormats(h.desk, bodies(h.desk))

	var last, head base.Hash
	var actions int64
	var recordLines, sealLines []byte
	for seq := int64(1); seq <= int64(records); seq++ {
		start, final := len(recordLines), seq == int64(records)
		recordLines = fmt.Appendf(recordLines, formats[int(seq-1)%len(formats)], seq, last, actions, head)
		last, h.bytes = base.Keccak(recordLines[start:]), h.bytes+len(recordLines)-start
		if recordLines = append(recordLines, '\n'); seq%archive.LinesPerFile == 0 || final {
			h.write(b, archive.RecordsPath(archive.FileOf(seq)), recordLines)
			recordLines = recordLines[:0]
		}
		if seq%sealEvery != 0 && !final {
			continue
		}
		receipt, err := h.chain.Send(operator, h.desk, contracts.Pack("checkpoint", last, big.NewInt(h.chain.Now().Unix()+60)))
		must(b, err)
		actions++
		head = evm.NextHead(head, uint64(actions), last)
		seal := archive.Seal{ChainSeq: actions, DecisionHash: last, TxHash: base.Hash(receipt.TxHash), BlockNumber: receipt.BlockNumber.Uint64(), RecordSeq: seq}
		if sealLines = append(append(sealLines, seal.Value().Bytes()...), '\n'); actions%archive.LinesPerFile == 0 || final {
			h.write(b, archive.SealsPath(archive.FileOf(actions)), sealLines)
			sealLines = sealLines[:0]
		}
	}
	h.write(b, archive.HeadPath, archive.Head{ChainID: h.chain.ID, Desk: h.desk, Records: int64(records), Seals: actions}.Value().Bytes())
	return h
}

// lineFormats leaves each record's links to fmt, since building a million would take minutes.
func lineFormats(desk base.Address, bodies []canon.Value) (formats []string) {
	blanks := strings.NewReplacer("%", "%%", `"<seq>"`, "%[1]d", "<prevHash>", "%[2]s", `"<seqBefore>"`, "%[3]d", "<headBefore>", "%[4]s")
	for _, body := range bodies {
		body = body.With("desk", desk).With("seq", "<seq>").With("prevHash", "<prevHash>").
			With("chain", canon.Object("seqBefore", "<seqBefore>", "headBefore", "<headBefore>"))
		formats = append(formats, blanks.Replace(string(body.Bytes())))
	}
	return formats
}

func (h history) write(b *testing.B, name string, data []byte) {
	path := filepath.Join(h.folder, name)
	must(b, os.MkdirAll(filepath.Dir(path), 0o755))
	must(b, os.WriteFile(path, data, 0o644))
}

// eachFile gives the files of records in order.
func (h history) eachFile(use func([]byte) error) error {
	for file := range archive.FileOf(int64(h.records)) + 1 {
		data, err := os.ReadFile(filepath.Join(h.folder, archive.RecordsPath(file)))
		if err == nil {
			err = use(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h history) String() string {
	return fmt.Sprintf("%s records of %.1f KB", grouped(h.records), float64(h.bytes)/float64(h.records)/1000)
}
