package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/sealbook/sealbook/contracts"
	"github.com/sealbook/sealbook/internal/seal"
	"github.com/sealbook/sealbook/internal/tools/devnet"
	"github.com/sealbook/sealbook/internal/tools/standin"
	"github.com/sealbook/sealbook/internal/transport"
	"github.com/sealbook/sealbook/server/gateway"
)

type object = map[string]any

// A forecaster is the fourth desk's agent. It is not Sealbook's: it knows only a gateway's
// URL. It has a public gateway and a private one, and its model's words are scripted.
type forecaster struct {
	*Demo
	public, private string // the gateways' URLs
	sealer          *seal.Sealer
	err             error // the first; later requests are not made

	price float64 // AAPL's, as the model is told it
	plan  int64   // the private entry that is revealed at the end, with the call before it
}

const modelName = "scripted-stand-in"

// startForecaster deploys its Desk and starts its gateways, which run until stop.
func (d *Demo) startForecaster(ctx context.Context) (f *forecaster, stop func(), err error) {
	operator := devnet.Key(rand.Text())
	d.Gateway = d.Chain.DeployDesk(contracts.Setup{Owner: devnet.AddressOf(d.Owner), Operator: devnet.AddressOf(operator)})
	if err := errors.Join(d.ledger().SetPublicRPC(ctx, d.Gateway, d.Chain.URL), d.ledger().SetHasContract(ctx, d.Gateway, true),
		d.ledger().SetSite(ctx, d.Gateway, "Morning forecasts", "")); err != nil {
		return nil, nil, err
	}
	f = &forecaster{Demo: d}
	if f.sealer, err = seal.New(ctx, d.DB.Pool, transport.RPC(d.Chain.URL), d.Gateway, operator, slog.New(slog.DiscardHandler)); err != nil {
		return nil, nil, err
	}
	model := httptest.NewServer(standin.Model(f.answer))
	var stopPublic, stopPrivate func()
	if f.public, stopPublic, err = d.startGateway(ctx, model.URL, gateway.Public); err == nil {
		if f.private, stopPrivate, err = d.startGateway(ctx, model.URL, gateway.Private); err == nil {
			return f, func() { stopPublic(); stopPrivate(); model.Close() }, nil
		}
		stopPublic()
	}
	model.Close()
	return nil, nil, err
}

func (d *Demo) startGateway(ctx context.Context, modelURL string, bodies gateway.Bodies) (url string, stop func(), err error) {
	upstream, err := gateway.ParseUpstream(modelURL)
	if err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	g, err := gateway.Open(ctx, gateway.Options{Ledger: d.ledger(), ChainID: d.Chain.ID, Desk: d.Gateway, Upstreams: []gateway.Upstream{upstream}, Bodies: bodies, Feeds: d.Config.Chain.Feeds(), Now: d.Chain.Now})
	if err != nil {
		return "", nil, errors.Join(err, listener.Close())
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- g.Serve(ctx, listener) }()
	return "http://" + listener.Addr().String(), func() { cancel(); <-ended }, nil
}

// answer is the model's script.
func (f *forecaster) answer(request []byte) standin.Answer {
	asks := func(text string) bool { return bytes.Contains(request, []byte(text)) }
	switch {
	case asks("tool_call_id"):
		return standin.Answer{Text: fmt.Sprintf("AAPL is at %.2f, and its pool is thin before the bell. Go short 5 shares, and cover above %.2f.", f.price, f.price*1.03)}
	case asks("get_price"):
		return standin.Answer{Tool: "get_price", Arguments: `{"symbol":"AAPL"}`}
	case asks("Review"):
		return standin.Answer{Text: "One forecast proves little either way. Keep sealing them before the fact, and judge the whole series."}
	}
	return standin.Answer{Text: "Forecast each stock every morning, and stay under 20 shares until the score is known."}
}

// post gives the seq of an entry, and the id of a call.
func (f *forecaster) post(ctx context.Context, url string, body object) (seq int64, callID string) {
	if f.err != nil {
		return 0, ""
	}
	text, _ := json.Marshal(body) // it holds only strings and numbers
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(text))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		f.err = err
		return 0, ""
	}
	defer response.Body.Close()
	var place struct{ Seq int64 }
	if text, f.err = io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		f.err = fmt.Errorf("the demo's gateway answered %s: %s", response.Status, text)
	} else if f.err == nil && !strings.Contains(url, "/v1/") {
		f.err = json.Unmarshal(text, &place)
	}
	return place.Seq, response.Header.Get(gateway.CallHeader)
}

func (f *forecaster) seal(ctx context.Context) error {
	if f.err == nil {
		_, f.err = f.sealer.Seal(ctx)
	}
	return f.err
}

// begin trades in public, and seals a plan that stays private.
func (f *forecaster) begin(ctx context.Context) error {
	f.price = f.Chain.Price("AAPL")
	tools := []object{{"type": "function", "function": object{"name": "get_price", "description": "The last price of a stock, in USDG.",
		"parameters": object{"type": "object", "properties": object{"symbol": object{"type": "string"}}, "required": []string{"symbol"}}}}}
	messages := []object{
		{"role": "system", "content": "You trade perpetual futures on a made-up venue. Look up a price before you advise."},
		{"role": "user", "content": "Should I be long or short AAPL today?"},
	}
	f.post(ctx, f.public+"/v1/chat/completions", object{"model": modelName, "messages": messages, "tools": tools})
	messages = append(messages,
		object{"role": "assistant", "tool_calls": []object{{"id": standin.ToolCallID, "type": "function", "function": object{"name": "get_price", "arguments": `{"symbol":"AAPL"}`}}}},
		object{"role": "tool", "tool_call_id": standin.ToolCallID, "content": fmt.Sprintf(`{"priceUsdg":%.2f}`, f.price)})
	_, advice := f.post(ctx, f.public+"/v1/chat/completions", object{"model": modelName, "messages": messages, "tools": tools, "stream": true})
	order, _ := f.post(ctx, f.public+"/entries", object{"title": "Order: short 5 AAPL-PERP", "follows": advice,
		"data": object{"market": "AAPL-PERP", "side": "short", "size": 5, "limitPrice": cents(f.price * 0.998)}})
	f.post(ctx, f.public+"/entries", object{"title": "Fill: short 5 AAPL-PERP", "follows": order,
		"data": object{"market": "AAPL-PERP", "size": 5, "price": cents(f.price * 0.999), "feeUsdg": 0.41}})

	_, asked := f.post(ctx, f.private+"/v1/responses", object{"model": modelName, "stream": true, "input": "Plan the week."})
	f.plan, _ = f.post(ctx, f.private+"/entries", object{"title": "The plan for this week", "follows": asked, "data": object{"mostShares": 20}})
	return f.seal(ctx)
}

// end reveals the plan, and seals another.
func (f *forecaster) end(ctx context.Context) error {
	if err := f.endForecasts(ctx); err != nil {
		return err
	}
	for _, seq := range []int64{f.plan - 1, f.plan} {
		if _, err := f.ledger().Reveal(ctx, f.Gateway, seq); err != nil {
			return err
		}
	}
	f.post(ctx, f.public+"/v1/messages", object{"model": modelName, "max_tokens": 200, "stream": true, "system": "You are a sceptical reviewer.",
		"messages": []object{{"role": "user", "content": "Review my last forecast."}}})
	f.post(ctx, f.private+"/entries", object{"title": "The plan for next week, not yet revealed", "data": object{"mostShares": 25}})
	return f.seal(ctx)
}

func cents(usdg float64) json.Number { return json.Number(fmt.Sprintf("%.2f", usdg)) }
