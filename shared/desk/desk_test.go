package desk_test

import (
	"math/big"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestSentBy(t *testing.T) {
	address, owner, operator, other := base.Address{1}, base.Address{2}, base.Address{3}, base.Address{4}
	unpriced := evm.Event{Kind: evm.Sold, FeedPrice: new(big.Int)}
	priced := evm.Event{Kind: evm.Bought, FeedPrice: big.NewInt(1)}
	redeemed := evm.Event{Kind: evm.Redeemed}
	for name, c := range map[string]struct {
		code     desk.Code
		action   evm.Event
		from, to base.Address
		want     desk.Role
	}{
		"a trade with no feed price, by any route":   {desk.Release1, unpriced, other, other, desk.Owner},
		"a trade with a feed price, by any route":    {desk.Release1, priced, owner, owner, desk.Operator},
		"a feed price says nothing on other code":    {desk.UnknownCode, unpriced, operator, address, desk.Operator},
		"the owner's own transaction":                {desk.UnknownCode, redeemed, owner, address, desk.Owner},
		"through the owner's wallet":                 {desk.Release1, redeemed, other, owner, desk.Owner},
		"through the wallet of Shijima's owner":      {desk.Shijima, priced, other, owner, desk.Owner},
		"through a wallet, to unknown code":          {desk.UnknownCode, redeemed, other, owner, desk.UnknownRole},
		"a former operator":                          {desk.Release1, redeemed, other, address, desk.Operator},
		"a stranger, to unknown code":                {desk.UnknownCode, redeemed, other, address, desk.UnknownRole},
		"through a contract that is not the owner's": {desk.Release1, redeemed, operator, other, desk.UnknownRole},
		"a transaction that was not found":           {desk.Release1, redeemed, base.Address{}, base.Address{}, desk.UnknownRole},
	} {
		roles := desk.Roles{Contract: desk.Contract{Address: address, Code: c.code}, Owner: owner, Operator: operator}
		if got := roles.SentBy(&c.action, desk.Parties{From: c.from, To: c.to}); got != c.want {
			t.Errorf("%s: role %d, want %d", name, got, c.want)
		}
	}
}

func TestHandHash(t *testing.T) {
	hash := desk.HandHash(258)
	if want := "0x7365616c626f6f6b3a206f776e65722c2062792068616e640000000000000102"; hash.String() != want || !desk.IsHandHash(hash) {
		t.Errorf("%s, want %s", hash, want)
	}
	if hash[23]++; desk.IsHandHash(hash) {
		t.Error("a hash with another prefix passes")
	}
}
