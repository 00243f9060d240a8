package statement

import (
	"context"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/rpcs"
	"github.com/sealbook/sealbook/shared/statement/internal/evidence"
	"github.com/sealbook/sealbook/shared/statement/internal/judge"
)

const (
	csvHeader   = "date,kind,by,sent_amount,sent_asset,received_amount,received_asset,value_usd,gas_eth,transaction\r\n"
	ethDecimals = 18
)

// CSV writes a statement's entries for a spreadsheet or a tax tool. It takes the
// statement as [Statement.JSON] gives it, and reads from the chain only the gas
// that each transaction paid. That stands once for each transaction, and is empty
// where the RPC no longer has the receipt.
func CSV(ctx context.Context, statementJSON []byte, o Options) ([]byte, error) {
	s, _ := canon.Parse(statementJSON)
	chainID, _ := s.Get("chainId").Int()
	if s.Get("verdict").Str() != string(Verified) || chainID <= 0 || s.Get("entries").Kind() != canon.KindList {
		return nil, &InputError{Message: "only a verified statement has entries to write"}
	}
	if err := rpcs.CheckURLs(o.RPC); err != nil {
		return nil, err
	}
	var rows [][]string
	var txs []evidence.Transaction
	var firstRows []int
	seen := map[base.Hash]bool{}
	for i, entry := range s.Get("entries").All {
		sent, received := entry.Get("sent"), entry.Get("received")
		var row []string
		for _, cell := range [...]canon.Value{
			entry.Get("time"), entry.Get("kind"), entry.Get("by"), sent.Get("amount"), sent.Get("symbol"),
			received.Get("amount"), received.Get("symbol"), entry.Get("valueUsdg"), {}, entry.Get("txHash"),
		} {
			// No cell needs quoting, and none can be a formula.
			if row = append(row, cell.Str()); !cell.IsNull() && !judge.IsPlain(cell.Str()) {
				return nil, &InputError{Message: "entries[" + strconv.Itoa(i) + "] holds text that no statement has"}
			}
		}
		rows = append(rows, row)
		block, _ := entry.Get("block").Int()
		if hash, err := base.ParseHash(entry.Get("txHash").Str()); err == nil && !seen[hash] {
			seen[hash], txs, firstRows = true, append(txs, evidence.Transaction{Hash: hash, Block: uint64(max(block, 0))}), append(firstRows, i)
		}
	}
	set, err := rpcs.Choose(o.Transport, uint64(chainID), o.RPC, o.OfferedRPC)
	if err != nil {
		return nil, err
	}
	paid, err := evidence.ReadGas(ctx, history.NewReader(set, base.Address{}), txs, func(done int) { o.progress("gas", int64(done), int64(len(txs))) })
	if err != nil {
		return nil, err
	}
	for i, wei := range paid {
		if row := rows[firstRows[i]]; wei != nil {
			row[len(row)-2] = base.FormatDecimal(wei, ethDecimals)
		}
	}
	out := []byte(csvHeader)
	for _, row := range rows {
		out = append(append(out, strings.Join(row, ",")...), "\r\n"...)
	}
	return out, nil
}
