package evm

import (
	"errors"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
)

// A Call is one eth_call.
type Call struct {
	To   base.Address
	Data []byte
}

// A Reply is what a Call gave. OK is false when it reverted.
type Reply struct {
	OK   bool
	Data []byte
}

// NewCall calls the function with this signature, such as "balanceOf(address)".
func NewCall(to base.Address, signature string, words ...base.Hash) Call {
	selector := base.Keccak([]byte(signature))
	data := append(make([]byte, 0, 4+32*len(words)), selector[:4]...)
	for _, word := range words {
		data = append(data, word[:]...)
	}
	return Call{to, data}
}

// UintWord is n as an argument or a topic.
func UintWord(n uint64) (word base.Hash) {
	for i := range 8 {
		word[31-i] = byte(n >> (8 * i))
	}
	return word
}

// AddressWord is a as an argument or a topic.
func AddressWord(a base.Address) (word base.Hash) {
	copy(word[12:], a[:])
	return word
}

// Has reports whether the call succeeded and gave at least so many words. A
// call to an address without code succeeds and gives none.
func (r Reply) Has(words int) bool { return r.OK && len(r.Data) >= 32*words }

// Word is word i, or zero if the reply has none.
func (r Reply) Word(i int) base.Hash {
	if !r.Has(i + 1) {
		return base.Hash{}
	}
	return base.Hash(r.Data[32*i:])
}

// Uint is word i as an unsigned number.
func (r Reply) Uint(i int) *big.Int {
	word := r.Word(i)
	return new(big.Int).SetBytes(word[:])
}

// Int is word i as a signed number.
func (r Reply) Int(i int) *big.Int {
	n := r.Uint(i)
	if n.Bit(255) == 1 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 256))
	}
	return n
}

// Address is word i as an address.
func (r Reply) Address(i int) base.Address {
	word := r.Word(i)
	return base.Address(word[12:])
}

// Aggregate3 wraps calls, each of which may fail, in one call to Multicall3.
func Aggregate3(multicall base.Address, calls []Call) Call {
	out := NewCall(multicall, "aggregate3((address,bool,bytes)[])", UintWord(32), UintWord(uint64(len(calls))))
	var tuples []byte
	for _, call := range calls {
		offset := UintWord(uint64(32*len(calls) + len(tuples)))
		out.Data = append(out.Data, offset[:]...)
		for _, word := range [...]base.Hash{AddressWord(call.To), UintWord(1), UintWord(96), UintWord(uint64(len(call.Data)))} {
			tuples = append(tuples, word[:]...)
		}
		tuples = append(append(tuples, call.Data...), make([]byte, -len(call.Data)&31)...)
	}
	out.Data = append(out.Data, tuples...)
	return out
}

// ErrNoMulticall says that an address did not answer as Multicall3 does.
var ErrNoMulticall = errors.New("no Multicall3 answers at that address")

// ParseAggregate3 unwraps the reply to an Aggregate3 of so many calls.
func ParseAggregate3(reply Reply, calls int) ([]Reply, error) {
	sound := reply.OK
	// number reads an offset or a length, neither of which can pass the end.
	number := func(at int) int {
		if at+32 <= len(reply.Data) {
			if n := new(big.Int).SetBytes(reply.Data[at : at+32]); n.IsInt64() && n.Int64() <= int64(len(reply.Data)) {
				return int(n.Int64())
			}
		}
		sound = false
		return 0
	}
	list := number(0) + 32
	if number(list-32) != calls || !sound {
		return nil, ErrNoMulticall
	}
	replies := make([]Reply, calls)
	for i := range replies {
		tuple := list + number(list+32*i)
		start := tuple + number(tuple+32) + 32
		end, ok := start+number(start-32), number(tuple) == 1
		if !sound || end > len(reply.Data) {
			return nil, ErrNoMulticall
		}
		replies[i] = Reply{ok, reply.Data[start:end:end]}
	}
	return replies, nil
}
