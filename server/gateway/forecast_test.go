package gateway_test

import (
	"fmt"
	"math/big"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/testing/devnettest"
	"github.com/sealbook/sealbook/internal/testing/pgtest"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/server/export"
	"github.com/sealbook/sealbook/server/gateway"
	"github.com/sealbook/sealbook/shared/archive"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/verify"
)

func TestForecastsFromPostToScore(t *testing.T) {
	t.Parallel()
	chain, key := devnettest.Start(t, devnet.Options{Start: devnettest.Tuesday, Still: true}), devnet.Key("operator")
	desk := chain.DeployDesk(contracts.Setup{Owner: devnet.AddressOf(devnet.Key("owner")), Operator: devnet.AddressOf(key), PerActionCap: new(big.Int), DailyCap: new(big.Int)})
	var sealsAsked atomic.Int64
	o := gateway.Options{Bodies: gateway.Private, Now: chain.Now, SealNow: func() { sealsAsked.Add(1) }}
	for _, a := range chain.Assets {
		o.Feeds = append(o.Feeds, evm.Feed{Symbol: a.Symbol, Address: a.Feed})
	}
	b := book{t, pgtest.New(t), desk}
	g, sealer := startOn(b, o, ok), must(seal.New(t.Context(), b.db.Pool, transport.RPC(chain.URL), desk, key, nil))
	until := chain.Now().Add(3 * time.Hour)
	post := func(want int, says, members string) {
		t.Helper()
		body := "{" + strings.ReplaceAll(members, "UNTIL", until.In(time.FixedZone("", -5*3600)).Format(time.RFC3339)) + "}"
		if r := g.post("/forecasts", body); r.status != want || !strings.Contains(r.body, says) {
			t.Errorf("%s got %d %s", body, r.status, r.body)
		}
	}

	for members, says := range map[string]string{
		`"asset":"DOGE","up":0.7,"until":"UNTIL"`:                "asset",
		`"up":0.7,"until":"UNTIL"`:                               "asset",
		`"asset":"NVDA","up":70,"until":"UNTIL"`:                 "up is",
		`"asset":"NVDA","up":"0.7","until":"UNTIL"`:              "up is",
		`"asset":"NVDA","until":"UNTIL"`:                         "up is",
		`"asset":"NVDA","up":0.7,"until":"2099-01-01T21:00:00"`:  "until",
		`"asset":"NVDA","up":0.7,"until":"2020-01-01T21:00:00Z"`: "until",
		`"asset":"NVDA","up":0.7,"until":"UNTIL","why":5`:        "why",
		`"asset":"NVDA","up":0.7,"until":"UNTIL","down":0.3`:     "down",
	} {
		post(http.StatusBadRequest, says, members)
	}
	post(200, `"seq":1`, `"asset":"nvda","up":0.7,"until":"UNTIL","why":"SECRET","key":"a"`)
	post(200, `"seq":1`, `"asset":"nvda","up":0.7,"until":"UNTIL","why":"SECRET","key":"a"`)
	post(http.StatusConflict, "record 1 runs until", `"asset":"NVDA","up":0.1,"until":"UNTIL"`)
	post(200, `"seq":2`, `"asset":"`+chain.Asset("SPY").Feed.String()+`","up":0.6,"until":"UNTIL","public":true`)
	post(200, `"seq":3`, `"asset":"AAPL","up":0.9,"until":"2099-01-01 00:00:00+00:00"`)
	first := b.record(1)
	if b.file(first, "forecast") != "(withheld)" || !strings.Contains(b.file(first, "question"), "until") || strings.Contains(string(first.Bytes), "0.7") ||
		b.file(b.record(2), "forecast") != `{"upBps":6000}` || sealsAsked.Load() < 3 {
		t.Errorf("%d seals were asked for, and the first record is %s", sealsAsked.Load(), first.Bytes)
	}
	must(sealer.Seal(t.Context()))

	// NVDA's feed gives many answers, the first of them 10^8 too large, and changes its phase on the way.
	set := func(symbol string, price float64, after time.Duration) {
		chain.SleepFeed("NVDA")
		chain.SleepFeed("SPY")
		chain.Advance(after)
		chain.SetPrice(symbol, price)
	}
	set("NVDA", 500, 10*time.Second)
	chain.MisscaleFeed("NVDA", true)
	set("NVDA", 180, time.Minute)
	chain.MisscaleFeed("NVDA", false)
	set("SPY", 600, time.Second)
	for i := range 120 {
		chain.Advance(time.Second)
		chain.SetFeed("NVDA", big.NewInt(int64(100+i)*1e8), chain.Now())
	}
	chain.NextFeedPhase("NVDA")
	set("NVDA", 185, until.Sub(chain.Now())+time.Second)
	set("SPY", 590, time.Second)
	set("NVDA", 90, time.Second)

	score := func(location string) string {
		r := must(verify.Score(t.Context(), location, verify.Options{Transport: transport.Native{}, Files: transport.Native{}, RPC: []string{chain.URL}}))
		if r.Score == nil {
			return string(r.Verdict) + " " + r.Summary
		}
		text := fmt.Sprint(r.Score.BrierBps)
		for i := range r.Score.Forecasts {
			v := verify.ForecastValue(&r.Score.Forecasts[i])
			if text += " " + v.Get("symbol").Str() + " " + v.Get("status").Str(); !v.Get("toPrice").IsNull() {
				text += " " + v.Get("fromPrice").Str() + ">" + v.Get("toPrice").Str()
			}
		}
		for _, caveat := range r.Caveats {
			text += " !" + caveat.ID
		}
		return text
	}
	eventually(t, "the gateway reveals the forecast that has ended", func() bool { return b.file(first, "forecast") != "(withheld)" })
	post(200, `"seq":4`, `"asset":"NVDA","up":0.5,"until":"2099-01-01T00:00:00Z"`) // not sealed, so not counted
	site := t.TempDir()
	must(export.Once(t.Context(), b.db.Pool, site))
	if got := score(site); !strings.HasPrefix(got, "2250 NVDA right 180>185 SPY wrong 600>590 AAPL open") || strings.Count(got, "NVDA") != 1 ||
		!strings.Contains(got, "!owner_prices") || !strings.Contains(got, "!few_forecasts") || b.file(b.record(3), "forecast") != "(withheld)" {
		t.Errorf("the score is %s", got)
	}

	// The operator takes the reveal back, and then removes the miss.
	folder := site + "/data/" + desk.String() + "/"
	must(0, os.Remove(folder+archive.BodyPath(first.Files()[1].SHA256)))
	if got := score(site); !strings.HasPrefix(got, "6800 NVDA hidden 180>185") || !strings.Contains(got, "!withheld") {
		t.Errorf("with a forecast hidden, the score is %s", got)
	}
	must(0, os.Remove(folder+archive.BodyPath(b.record(2).Files()[0].SHA256)))
	if got := score(site); !strings.HasPrefix(got, "inconclusive") {
		t.Errorf("with a question removed, the score is %s", got)
	}
}
