package owner

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/sealbook/sealbook/internal/testing/browsertest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/record"
)

// A visit is one command with --wallet, and the owner at its page.
type visit struct {
	*browsertest.Page
	bench *bench
	t     *testing.T
	url   string
	ended chan error
}

// visit starts a command, and opens its page in a browser whose wallet has the owner's account.
func (b *bench) visit(t *testing.T, page *browsertest.Page, habits string, command func(context.Context, *Session) error) *visit {
	v, opened := &visit{Page: page, bench: b, t: t, ended: make(chan error, 1)}, make(chan string, 1)
	x := &Session{Account: transact.Account{RPC: b.RPC, ChainID: b.ChainID}, Out: t.Output(), Log: t.Output()}
	x.UseWallet(func(url string) { opened <- url })
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		err := command(t.Context(), x)
		x.Wallet.Close(err)
		v.ended <- err
	}()
	select {
	case v.url = <-opened:
	case err := <-v.ended:
		t.Fatalf("no page was opened: %v", err)
	}
	v.open(habits)
	return v
}

func (v *visit) open(habits string) {
	v.Open(v.url)
	v.shows("No wallet was found")
	script, err := os.ReadFile("testdata/wallet.js")
	if err != nil {
		v.t.Fatal(err)
	}
	v.run(fmt.Sprintf("window.habits = {accounts: [%q], %s}; %s", common.Address(owner).Hex(), habits, script))
}

func (v *visit) run(script string) { browsertest.Eval[chromedp.Void](v.Page, script+"; undefined") }

func (v *visit) shows(text string) {
	v.t.Helper()
	v.Wait(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

func (v *visit) press(label string) {
	v.t.Helper()
	v.Wait(fmt.Sprintf(`((b) => b && !b.click())([...document.querySelectorAll("button")].find((b) => b.innerText.startsWith(%q)))`, label))
}

// asked is the transaction that the wallet has been given.
func (v *visit) asked() transact.Message {
	v.t.Helper()
	v.Wait("wallet.pending")
	var tx struct {
		From, To base.Address
		Data     hexutil.Bytes
		Value    hexutil.Big
	}
	if err := json.Unmarshal([]byte(browsertest.Eval[string](v.Page, "JSON.stringify(wallet.pending.tx)")), &tx); err != nil {
		v.t.Fatal(err)
	}
	return transact.Message{From: tx.From, To: tx.To, Value: tx.Value.ToInt(), Data: tx.Data}
}

func (v *visit) send(m transact.Message) base.Hash {
	v.t.Helper()
	tx, err := v.bench.Sign(v.t.Context(), m, 0)
	if err == nil {
		_, err = v.bench.Deliver(v.t.Context(), tx)
	}
	if err != nil {
		v.t.Fatal(err)
	}
	return base.Hash(tx.Hash())
}

func (v *visit) answer(hash base.Hash) {
	v.run(fmt.Sprintf("wallet.pending.resolve(%q); delete wallet.pending", hash))
}

// sign has the wallet send a step as it was asked to.
func (v *visit) sign(step int) {
	v.t.Helper()
	v.press(fmt.Sprint("Sign step ", step))
	v.answer(v.send(v.asked()))
}

// speedUp has the wallet give the hash of a transaction that another then replaces.
func (v *visit) speedUp(step int) {
	v.t.Helper()
	v.press(fmt.Sprint("Sign step ", step))
	m := v.asked()
	v.answer(base.Hash{1})
	v.shows("Waiting for the chain")
	v.send(m)
}

func (v *visit) ends(want string) {
	v.t.Helper()
	v.Wait(`document.querySelector("[data-ended]")`)
	if err := <-v.ended; want == "" && err != nil || !strings.Contains(fmt.Sprint(err), want) {
		v.t.Fatalf("the command ended with %v, want %q", err, want)
	}
}

func TestABrowsersWallet(t *testing.T) {
	t.Parallel()
	b, browser := newBench(t), browsertest.New(t)
	c := b.chain
	withdraw := func(ctx context.Context, x *Session) error { return x.Withdraw(ctx, b.state(), "100", "USDG") }

	t.Run("deploys, though it speeds the creation up", func(t *testing.T) {
		var tx base.Hash
		v := b.visit(t, browser.Page(t), "", func(ctx context.Context, x *Session) (err error) {
			blueprint := Blueprint{Operator: devnet.AddressOf(operatorKey), USDG: c.USDG, Router: c.Router, PerActionCap: oneCent, DailyCap: oneCent}
			tx, err = x.Deploy(ctx, blueprint)
			return err
		})
		v.press("Connect Stand-in <b>")
		v.shows("US persons")
		v.speedUp(1)
		v.ends("")
		if s, err := deployedBy(t.Context(), b.RPC, tx); err != nil || s.Owner != owner {
			t.Errorf("%+v, %v", s, err)
		}
		if errs := v.Errors(); len(errs) > 0 {
			t.Error(errs)
		}
	})

	t.Run("refuses another account, chain or URL", func(t *testing.T) {
		v := b.visit(t, browser.Page(t), `accounts: ["0x00000000000000000000000000000000000000Aa"], adds: false`, withdraw)
		v.shows("Withdraw 100 USDG to the owner")
		v.press("Connect")
		v.shows("only " + owner.String() + " can sign")
		v.run(fmt.Sprintf("wallet.accounts = [%q]", owner))
		v.press("Connect")
		v.shows("The wallet is on chain 1")
		for _, habits := range []string{"unknownChain: -32603, addSwitches: false", "unknownChain: null"} {
			v.open(habits)
			v.press("Connect")
			v.shows("Sign step 1")
		}
		v.run("wallet.accounts = []")
		v.press("Sign step 1")
		v.shows("offers no account")
		if browsertest.Eval[bool](v.Page, `wallet.calls.includes("eth_sendTransaction")`) {
			t.Error("the wallet was asked to send")
		}
		root := v.url[:strings.LastIndex(v.url[:len(v.url)-1], "/")]
		for _, stranger := range [][3]string{
			{root + "/message"}, {root + "/WRONG/message"}, {v.url + "message", "example.com"}, {v.url + "message", "", "cross-site"},
		} {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, stranger[0], strings.NewReader(`{"kind":"cancel"}`))
			request.Host = stranger[1]
			request.Header.Set("Sec-Fetch-Site", stranger[2])
			response, err := http.DefaultClient.Do(request)
			if err != nil || response.Body.Close() != nil || response.StatusCode < 400 {
				t.Errorf("%s: %v, %v", stranger, response, err)
			}
		}
		v.press("Cancel")
		v.ends("this step was not sent")
	})

	t.Run("withdraws once, though it declines, fails and is reloaded", func(t *testing.T) {
		v := b.visit(t, browser.Page(t), "declines: 1", withdraw)
		v.press("Connect")
		v.press("Sign step 1")
		v.shows("You declined")
		v.press("Sign step 1")
		m := v.asked()
		v.run(`wallet.pending.reject({code: -32603, message: "It timed out."})`)
		v.shows("Ask again")
		v.open("")
		v.send(m)
		v.ends("")
		b.ownerHas(100)
	})

	t.Run("cancels by replacing", func(t *testing.T) {
		v := b.visit(t, browser.Page(t), "", withdraw)
		v.press("Connect")
		v.press("Sign step 1")
		v.asked()
		v.send(transact.Message{To: owner})
		v.open("")
		v.press("Connect")
		v.press("Ask again")
		v.shows("which may be this one")
		v.run(fmt.Sprintf(`fetch("message", {method: "POST", body: '{"kind":"sent","turn":1,"hash":"%s"}'})`, base.Hash{1}))
		v.ends("it was cancelled, or it failed")
		b.ownerHas(100)
	})

	t.Run("has each kind of step sped up", func(t *testing.T) {
		spy, had := c.Asset("SPY"), c.Balance(c.USDG, owner)
		c.Mint(c.USDG, owner, had.Sub(devnet.Dollars(100), had))
		worth := 100 + (b.state().Value().Int64()+500_000)/1e6
		commands := []func(context.Context, *Session) error{
			func(ctx context.Context, x *Session) error {
				return x.Deposit(ctx, b.state(), devnet.Dollars(100), big.NewInt(1e15))
			},
			func(ctx context.Context, x *Session) error { return x.SetLimits(ctx, b.state(), oneCent, nil) },
			func(ctx context.Context, x *Session) error { return x.Disallow(ctx, b.state(), "SPY") },
			func(ctx context.Context, x *Session) error {
				return x.Allow(ctx, b.state(), []record.Asset{{Symbol: "SPY", Token: spy.Token, Feed: spy.Feed, FeeTier: spy.FeeTier}})
			},
			func(ctx context.Context, x *Session) error { return x.Checkpoint(ctx, b.state(), base.Hash{2}) },
			func(ctx context.Context, x *Session) error { return x.SetOperator(ctx, b.state(), base.Address{}) },
			func(ctx context.Context, x *Session) error { return x.Pause(ctx, b.state()) },
			func(ctx context.Context, x *Session) error { return x.Resume(ctx, b.state()) },
			func(ctx context.Context, x *Session) error { return x.Close(ctx, b.state(), desk.BandBps) },
		}
		v := b.visit(t, browser.Page(t), "", func(ctx context.Context, x *Session) error {
			for _, command := range commands {
				if err := command(ctx, x); err != nil {
					return err
				}
			}
			return nil
		})
		v.press("Connect")
		for _, step := range []int{1, 2, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3} {
			v.speedUp(step)
		}
		for step := 4; step <= 7; step++ {
			v.sign(step)
		}
		v.ends("")
		b.ownerHas(worth)
	})

	t.Run("is a smart account", func(t *testing.T) {
		// Multicall3 stands for the account's contract: it makes the call, and succeeds whatever comes of it.
		account := fmt.Sprintf("accounts: [%q]", c.Multicall)
		v := b.visit(t, browser.Page(t), account, func(ctx context.Context, x *Session) error {
			_, err := x.Deploy(ctx, Blueprint{})
			return err
		})
		v.press("Connect")
		v.ends("cannot create a contract")

		var tx base.Hash
		v = b.visit(t, browser.Page(t), "", func(ctx context.Context, x *Session) (err error) {
			tx, err = x.Deploy(ctx, Blueprint{Owner: c.Multicall})
			return err
		})
		v.press("Connect")
		v.sign(1)
		v.ends("")
		created, err := deployedBy(t.Context(), b.RPC, tx)
		if err != nil {
			t.Fatal(err)
		}
		b.desk = created.Address
		v = b.visit(t, browser.Page(t), account, func(ctx context.Context, x *Session) error { return x.Pause(ctx, b.state()) })
		v.press("Connect")
		v.press("Sign step 1")
		m := v.asked()
		relayed := evm.Aggregate3(c.Multicall, []evm.Call{{To: m.To, Data: m.Data}})
		v.answer(v.send(transact.Message{To: relayed.To, Data: relayed.Data}))
		if v.ends(""); !b.state().Paused {
			t.Error("the Desk is not paused")
		}
	})
}
