package verify

import (
	"io"
	"math/big"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

// A sampler draws records, in order, so that each set of the wanted size is as likely as any other.
type sampler struct {
	seed   base.Hash
	wanted int64 // of the records to come
}

// newSampler gives nil if every record is wanted.
func newSampler(size int, random io.Reader) (*sampler, error) {
	switch {
	case size == 0:
		return nil, nil
	case size < 0:
		return nil, inputError("sample: want a number of records, from 1")
	case random == nil:
		return nil, inputError("Options.Random is needed to draw a sample")
	}
	s := &sampler{wanted: int64(size)}
	if _, err := io.ReadFull(random, s.seed[:]); err != nil {
		return nil, inputError("Options.Random: " + err.Error())
	}
	return s, nil
}

// draws reports whether record seq, of so many in all, is in the sample.
func (s *sampler) draws(seq, total int64) bool {
	if s == nil {
		return true
	}
	word := evm.UintWord(uint64(seq))
	roll := base.Keccak(s.seed[:], word[:])
	n := new(big.Int).SetBytes(roll[:])
	if n.Mod(n, big.NewInt(total-seq+1)).Int64() >= s.wanted {
		return false
	}
	s.wanted--
	return true
}
