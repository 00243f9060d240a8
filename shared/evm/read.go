package evm

import (
	"context"
	"math/big"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// A Block names a block in a request.
type Block string

// The blocks that have names. State is often not kept at Safe or Finalized:
// compare their numbers instead.
const (
	Latest    Block = "latest"
	Safe      Block = "safe"
	Finalized Block = "finalized"
)

// FinalAfter is the age at which a block is taken to be past any reorganisation.
const FinalAfter = 20 * base.Minute

// At names the block with this number.
func At(number uint64) Block { return Block("0x" + strconv.FormatUint(number, 16)) }

func (b Block) String() string { return string(b) }

// A Header is what is read of a block.
type Header struct {
	Number  uint64
	Hash    base.Hash
	Time    base.Time
	BaseFee uint64 // in wei; 0 where the chain has none
}

// A Receipt is the outcome of a transaction.
type Receipt struct {
	TxHash      base.Hash
	OK          bool
	From, To    base.Address // To is zero for a creation
	BlockNumber uint64
	BlockHash   base.Hash
	GasUsed     uint64
	Logs        []Log
}

// A Log is one event of any contract.
type Log struct {
	Address     base.Address
	Topics      []base.Hash
	Data        []byte
	Removed     bool // by a reorganisation
	TxHash      base.Hash
	BlockHash   base.Hash
	BlockNumber uint64
	Index       uint64
}

// HeaderRequest asks for what Result.Header reads.
func HeaderRequest(block Block) Request { return Request{"eth_getBlockByNumber", []any{block, false}} }

// ReceiptRequest asks for what Result.Receipt reads.
func ReceiptRequest(tx base.Hash) Request { return Request{"eth_getTransactionReceipt", []any{tx}} }

// CodeRequest asks for what Result.Bytes reads.
func CodeRequest(account base.Address, block Block) Request {
	return Request{"eth_getCode", []any{account, block}}
}

// CallRequest asks for what Result.Reply reads.
func CallRequest(call Call, block Block) Request {
	return Request{"eth_call", []any{canon.Object("to", call.To, "data", base.Hex(call.Data)), block}}
}

// fields reads an answer's members, and remembers whether any was amiss.
type fields struct{ bad bool }

func (f *fields) number(v canon.Value) uint64 {
	digits, prefixed := strings.CutPrefix(v.Str(), "0x")
	// No real quantity that is read here is past what a report can state exactly.
	n, err := strconv.ParseUint(digits, 16, 53)
	f.bad = f.bad || err != nil || !prefixed
	return n
}

func (f *fields) hash(v canon.Value) base.Hash {
	h, err := base.ParseHash(v.Str())
	f.bad = f.bad || err != nil
	return h
}

func (f *fields) address(v canon.Value) base.Address {
	a, err := base.ParseAddress(v.Str())
	f.bad = f.bad || err != nil
	return a
}

func (f *fields) bytes(v canon.Value) []byte {
	data, ok := base.ParseHex(v.Str())
	f.bad = f.bad || !ok
	return data
}

func (f *fields) list(v canon.Value) []canon.Value {
	f.bad = f.bad || v.Kind() != canon.KindList
	return v.Items()
}

func (f *fields) logs(v canon.Value) []Log {
	items := f.list(v)
	logs := make([]Log, len(items))
	for i, item := range items {
		logs[i] = Log{
			Address: f.address(item.Get("address")), Data: f.bytes(item.Get("data")), Removed: item.Get("removed").Bool(),
			TxHash: f.hash(item.Get("transactionHash")), BlockHash: f.hash(item.Get("blockHash")),
			BlockNumber: f.number(item.Get("blockNumber")), Index: f.number(item.Get("logIndex")),
		}
		for _, topic := range f.list(item.Get("topics")) {
			logs[i].Topics = append(logs[i].Topics, f.hash(topic))
		}
	}
	return logs
}

func (r Result) check(f fields) error {
	switch {
	case r.Err != nil:
		return r.Err
	case r.Value.IsNull():
		return &Error{RPC: r.rpc, Message: ErrNotFound.Error(), cause: ErrNotFound}
	case f.bad:
		return &Error{RPC: r.rpc, Message: ErrMalformed.Error(), cause: ErrMalformed}
	}
	return nil
}

// Number reads a quantity below 2^53, such as a chain id or a nonce.
func (r Result) Number() (uint64, error) {
	var f fields
	n := f.number(r.Value)
	return n, r.check(f)
}

// Amount reads a quantity of up to 256 bits, such as a balance.
func (r Result) Amount() (*big.Int, error) {
	digits, prefixed := strings.CutPrefix(r.Value.Str(), "0x")
	word, err := base.ParseHash("0x" + strings.Repeat("0", max(64-len(digits), 0)) + digits)
	return new(big.Int).SetBytes(word[:]), r.check(fields{bad: err != nil || !prefixed || digits == ""})
}

// Bytes reads data, such as code.
func (r Result) Bytes() ([]byte, error) {
	var f fields
	data := f.bytes(r.Value)
	return data, r.check(f)
}

// Reply reads the result of an eth_call. A revert is a Reply, not an error.
func (r Result) Reply() (Reply, error) {
	if e := Refusal(r.Err); e != nil && e.reverted() {
		return Reply{Data: e.Data}, nil
	}
	data, err := r.Bytes()
	return Reply{err == nil, data}, err
}

// Header reads a block, whose transactions it leaves alone.
func (r Result) Header() (Header, error) {
	const year10000 = 253402300800
	var f fields
	seconds := f.number(r.Value.Get("timestamp"))
	h := Header{Number: f.number(r.Value.Get("number")), Hash: f.hash(r.Value.Get("hash")), Time: base.Time(seconds) * base.Second}
	h.BaseFee = new(fields).number(r.Value.Get("baseFeePerGas"))
	f.bad = f.bad || seconds >= year10000
	return h, r.check(f)
}

// Receipt reads a receipt.
func (r Result) Receipt() (Receipt, error) {
	var f fields
	v := r.Value
	status := f.number(v.Get("status"))
	receipt := Receipt{
		TxHash: f.hash(v.Get("transactionHash")), OK: status == 1, Logs: f.logs(v.Get("logs")),
		BlockNumber: f.number(v.Get("blockNumber")), BlockHash: f.hash(v.Get("blockHash")),
	}
	// None of these is evidence of a seal, so a node that leaves them out is still of use.
	receipt.GasUsed = new(fields).number(v.Get("gasUsed"))
	receipt.From, _ = base.ParseAddress(v.Get("from").Str())
	receipt.To, _ = base.ParseAddress(v.Get("to").Str())
	f.bad = f.bad || status > 1
	return receipt, r.check(f)
}

// Logs reads a list of logs.
func (r Result) Logs() ([]Log, error) {
	var f fields
	logs := f.logs(r.Value)
	return logs, r.check(f)
}

// ChainID asks which chain the RPC is on.
func (c *Client) ChainID(ctx context.Context) (uint64, error) {
	return c.Do(ctx, Request{Method: "eth_chainId"}).Number()
}

// Header reads a block's header, or gives ErrNotFound.
func (c *Client) Header(ctx context.Context, block Block) (Header, error) {
	return c.Do(ctx, HeaderRequest(block)).Header()
}

// Receipt reads a transaction's receipt, or gives ErrNotFound.
func (c *Client) Receipt(ctx context.Context, tx base.Hash) (Receipt, error) {
	receipt, err := c.Do(ctx, ReceiptRequest(tx)).Receipt()
	if err == nil && receipt.TxHash != tx {
		return Receipt{}, c.fail(ErrMalformed)
	}
	return receipt, err
}

// Calls makes the calls at a block, each as its own eth_call.
func (c *Client) Calls(ctx context.Context, block Block, calls ...Call) ([]Reply, error) {
	requests := make([]Request, len(calls))
	for i, call := range calls {
		requests[i] = CallRequest(call, block)
	}
	results, err := c.Batch(ctx, requests...)
	if err != nil {
		return nil, err
	}
	replies := make([]Reply, len(calls))
	for i, result := range results {
		if replies[i], err = result.Reply(); err != nil {
			return nil, err
		}
	}
	return replies, nil
}

// Multicall makes the calls at a block as one eth_call to Multicall3.
func (c *Client) Multicall(ctx context.Context, multicall base.Address, block Block, calls ...Call) ([]Reply, error) {
	reply, err := c.Do(ctx, CallRequest(Aggregate3(multicall, calls), block)).Reply()
	if err != nil {
		return nil, err
	}
	return ParseAggregate3(reply, len(calls))
}
