package statement

import (
	"context"
	"math/big"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/statement/internal/evidence"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
)

// The tax tools that [Options.CSVFor] may name.
const (
	Koinly      = "koinly"
	CoinTracker = "cointracker"
)

const (
	plainHeader  = "date,kind,by,sent_amount,sent_asset,received_amount,received_asset,value_usd,gas_eth,transaction"
	koinlyHeader = "Date,Sent Amount,Sent Currency,Received Amount,Received Currency,Fee Amount,Fee Currency," +
		"Net Worth Amount,Net Worth Currency,Label,Description,TxHash"
	coinTrackerHeader = "Date,Received Quantity,Received Currency,Sent Quantity,Sent Currency,Fee Amount,Fee Currency,Tag"

	ethDecimals = 18
)

// A row is an entry's cells. None needs quoting, and none can be a formula.
type row struct {
	time, kind, by, sent, sentAsset, received, receivedAsset, value, gas, tx string
	block                                                                    uint64
}

// CheckCSVFor gives an *InputError unless [CSV] can write for a tool.
func CheckCSVFor(tool string) error {
	if tool != "" && tool != Koinly && tool != CoinTracker {
		return &InputError{Message: "the CSV can be for " + Koinly + " or " + CoinTracker}
	}
	return nil
}

// CSV writes a statement's entries for a spreadsheet or a tax tool. It takes the statement as [Statement.JSON]
// gives it. For a spreadsheet it reads the gas that each transaction paid, which stands once for each, and is
// empty where the RPC no longer has the receipt. A tax tool gets no gas, since that never left the desk.
func CSV(ctx context.Context, statementJSON []byte, o Options) ([]byte, error) {
	s, _ := canon.Parse(statementJSON)
	chainID, _ := s.Get("chainId").Int()
	if s.Get("verdict").Str() != string(Verified) || chainID <= 0 || s.Get("entries").Kind() != canon.KindList {
		return nil, &InputError{Message: "only a verified statement has entries to write"}
	}
	if err := CheckCSVFor(o.CSVFor); err != nil {
		return nil, err
	}
	rows, err := readRows(s.Get("entries"))
	switch {
	case err != nil:
		return nil, err
	case o.CSVFor == Koinly:
		return koinlyTable(rows), nil
	case o.CSVFor == CoinTracker:
		return coinTrackerTable(rows), nil
	}
	if err := addGas(ctx, rows, uint64(chainID), &o); err != nil {
		return nil, err
	}
	out := appendLine(nil, plainHeader)
	for _, r := range rows {
		out = appendLine(out, r.time, r.kind, r.by, r.sent, r.sentAsset, r.received, r.receivedAsset, r.value, r.gas, r.tx)
	}
	return out, nil
}

func appendLine(out []byte, cells ...string) []byte {
	return append(append(out, strings.Join(cells, ",")...), "\r\n"...)
}

func readRows(entries canon.Value) (rows []row, err error) {
	for i, entry := range entries.Items() {
		plain := true
		cell := func(of canon.Value, name string) string {
			plain = plain && (of.Get(name).IsNull() || judge.IsPlain(of.Get(name).Str()))
			return of.Get(name).Str()
		}
		sent, received := entry.Get("sent"), entry.Get("received")
		block, _ := entry.Get("block").Int()
		r := row{
			time: cell(entry, "time"), kind: cell(entry, "kind"), by: cell(entry, "by"),
			sent: cell(sent, "amount"), sentAsset: cell(sent, "symbol"),
			received: cell(received, "amount"), receivedAsset: cell(received, "symbol"),
			value: cell(entry, "valueUsdg"), tx: cell(entry, "txHash"), block: uint64(max(block, 0)),
		}
		if !plain || len(r.time) != len("2026-09-22T06:00:03Z") {
			return nil, &InputError{Message: "entries[" + strconv.Itoa(i) + "] holds text that no statement has"}
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func addGas(ctx context.Context, rows []row, chainID uint64, o *Options) error {
	if err := rpcs.CheckURLs(o.RPC); err != nil {
		return err
	}
	var txs []evidence.Transaction
	var firstRows []int
	seen := map[base.Hash]bool{}
	for i, r := range rows {
		if hash, err := base.ParseHash(r.tx); err == nil && !seen[hash] {
			seen[hash] = true
			txs, firstRows = append(txs, evidence.Transaction{Hash: hash, Block: r.block}), append(firstRows, i)
		}
	}
	set, err := rpcs.Choose(o.Transport, chainID, o.RPC, o.OfferedRPC)
	if err != nil {
		return err
	}
	progress := func(done int) { o.progress("gas", int64(done), int64(len(txs))) }
	paid, err := evidence.ReadGas(ctx, history.NewReader(set, base.Address{}), txs, progress)
	for i, wei := range paid {
		if wei != nil {
			rows[firstRows[i]].gas = base.FormatDecimal(wei, ethDecimals)
		}
	}
	return err
}

// tag is both tools' word for an entry that is no plain transfer or trade.
func (r *row) tag() string {
	if r.kind == entryKinds[judge.Loss] {
		return "lost"
	}
	return ""
}

func (r *row) clock() string { return r.time[11:19] }

// koinlyTable follows Koinly's universal template. Dust of several assets names none, and has no row.
func koinlyTable(rows []row) []byte {
	out := appendLine(nil, koinlyHeader)
	for _, r := range rows {
		if r.sent != "" || r.received != "" {
			out = appendLine(out, r.time[:10]+" "+r.clock()+" UTC",
				r.sent, r.sentAsset, r.received, r.receivedAsset, "", "", r.value, "USD", r.tag(), r.kind, r.tx)
		}
	}
	return out
}

func coinTrackerTable(rows []row) []byte {
	out := appendLine(nil, coinTrackerHeader)
	held := balances{}
	for _, r := range rows {
		received, receivedAsset := held.move(r.received, r.receivedAsset, 1)
		sent, sentAsset := held.move(r.sent, r.sentAsset, -1)
		if sent != "" || received != "" {
			date := r.time[5:7] + "/" + r.time[8:10] + "/" + r.time[:4] + " " + r.clock()
			out = appendLine(out, date, received, receivedAsset, sent, sentAsset, "", "", r.tag())
		}
	}
	return out
}

// balances are what the rows so far have left of each asset, with 18 decimals.
type balances map[string]*big.Int

// move gives an amount with CoinTracker's 8 decimals, or nothing if that is zero. It cuts the balance
// and not each amount, so that a sale of everything is never more than the purchases.
func (b balances) move(amount, asset string, sign int64) (shortAmount, itsAsset string) {
	const decimals, cut = 8, 1e10
	units, err := base.ParseDecimal(amount, base.TokenDecimals)
	if err != nil {
		return "", ""
	}
	if b[asset] == nil {
		b[asset] = new(big.Int)
	}
	held := b[asset]
	change := new(big.Int).Quo(held, big.NewInt(cut))
	held.Add(held, units.Mul(units, big.NewInt(sign)))
	change.Sub(change, new(big.Int).Quo(held, big.NewInt(cut)))
	if change.Sign() == 0 {
		return "", ""
	}
	return base.FormatDecimal(change.Abs(change), decimals), asset
}
