package devnet_test

import (
	"context"
	"errors"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"

	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
)

// Other tests pass only if they survive these faults, so the faults must be real.
func TestTheProxyHasItsFaults(t *testing.T) {
	c, ctx := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday}), t.Context()
	proxy := devnettest.NewProxy(t, c, devnettest.Faults{})
	p := newPayer(t, c, proxy.URL)
	tx, _ := p.pay(0, 1)
	head := int64(c.Height())
	logs := func(from int64) error {
		_, err := p.FilterLogs(ctx, ethereum.FilterQuery{FromBlock: big.NewInt(from)})
		return err
	}
	balance := func(at int64) error {
		_, err := p.BalanceAt(ctx, common.Address{1}, big.NewInt(at))
		return err
	}
	block := func() error {
		_, err := p.BlockByNumber(ctx, nil)
		return err
	}
	always := func(fault devnettest.Fault) func(devnettest.Call) devnettest.Fault {
		return func(devnettest.Call) devnettest.Fault { return fault }
	}
	for _, test := range []struct {
		faults devnettest.Faults
		try    func() error
		want   string
	}{
		{devnettest.Faults{StateBlocks: 5}, func() error { return balance(head - 6) }, "missing trie node"},
		{devnettest.Faults{Behind: 1}, func() error { return balance(head) }, "header not found"},
		{devnettest.Faults{LogBlocks: 5}, func() error { return logs(head - 5) }, "only 5 are allowed"},
		{devnettest.Faults{LogResults: 3}, func() error { return logs(0) }, "exceeds limit"},
		{devnettest.Faults{TooManyEvery: 1}, block, "429"},
		{devnettest.Faults{Nitro: true}, block, "type not supported"},
		{devnettest.Faults{After: always(devnettest.Disconnect)}, block, "EOF"},
	} {
		proxy.Set(devnettest.Faults{})
		if err := test.try(); err != nil {
			t.Errorf("without the fault: %v", err)
		}
		proxy.Set(test.faults)
		if err := test.try(); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}

	proxy.Set(devnettest.Faults{Behind: 1})
	if header, err := p.HeaderByNumber(ctx, nil); err != nil || header.Number.Int64() != head-1 || p.block(tx) != 0 {
		t.Errorf("a stale replica showed the newest block: %v", err)
	}
	proxy.Set(devnettest.Faults{Before: always(devnettest.Swallow)})
	proxy.Take()
	if tx, err := p.pay(1, 1); err != nil || p.block(tx) != 0 {
		t.Errorf("a swallowed transaction was mined or refused: %v", err)
	}
	if calls, requests := proxy.Take(); requests != 2 || calls[0].Method != "eth_sendRawTransaction" {
		t.Errorf("counted %v in %d", calls, requests)
	}
	proxy.Set(devnettest.Faults{Before: always(devnettest.Hang)})
	brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
	defer cancel()
	if _, err := p.BlockNumber(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a hung call gave %v", err)
	}
}
