package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sealbook/sealbook/internal/transact"
	"github.com/sealbook/sealbook/ledger"
	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/forecast"
)

// postForecast records the probability that an asset's price will be higher at a time, and asks for a seal at once.
func (g *Gateway) postForecast(w http.ResponseWriter, r *http.Request) *refusal {
	e, posted, refused := g.readEntry(w, r, "asset", "up", "until", "why")
	if refused != nil {
		return refused
	}
	q, answer, err := g.parseForecast(posted)
	if err != nil {
		return refuse(http.StatusBadRequest, "%s", err)
	}
	// The title is public, so it says nothing of the probability.
	until := time.UnixMilli(int64(q.Until)).UTC().Format("2006-01-02 15:04 UTC")
	e.title = fmt.Sprintf("Forecast: will %s be higher at %s?", cmp.Or(q.Symbol, q.Feed.String()), until)
	if evm.BuiltInFeeds(g.ChainID) != nil {
		q.Symbol = "" // the reader knows it
	}
	e.files = []entryFile{{forecast.QuestionFile, q.Bytes(), true}, {forecast.AnswerFile, answer, e.isPublic}}
	e.sealNow = true
	e.check = func(ctx context.Context, locked *ledger.Ledger, date base.Time) error {
		if q.Until <= date {
			return refuse(http.StatusBadRequest, "until must be in the future, and %s has passed: it is now %s", q.Until, date)
		}
		earlier, running, err := g.forecasts.Running(ctx, locked, q.Feed, date)
		if err == nil && running {
			return refuse(http.StatusConflict, "the forecast of this asset in record %d runs until %s, and another before then would be void", earlier.Seq, earlier.Until)
		}
		return err
	}
	return g.appendEntry(w, r, e)
}

func (g *Gateway) parseForecast(posted canon.Value) (q forecast.Question, answer []byte, err error) {
	feed, err := g.feedOf(strings.TrimSpace(posted.Get("asset").Str()))
	if err != nil {
		return q, nil, err
	}
	up, err := strconv.ParseFloat(string(posted.Get("up").Raw()), 64)
	if err != nil || up < 0 || up > 1 {
		return q, nil, errors.New("up is the probability that the price rises, as a number from 0 to 1, such as 0.7")
	}
	// Python's str() of a time has a space for the T.
	until, err := time.Parse(time.RFC3339, strings.Replace(posted.Get("until").Str(), " ", "T", 1))
	if err != nil || until.UTC().Year() > 9999 {
		return q, nil, errors.New("until is a date and time with its zone, such as 2027-03-01T21:00:00Z")
	}
	why := posted.Get("why")
	if why.Kind() != canon.KindString && !why.IsNull() {
		return q, nil, errors.New("why is a string")
	}
	q = forecast.Question{Feed: feed.Address, Until: base.Time(until.UnixMilli()), Symbol: feed.Symbol}
	return q, forecast.AnswerBytes(int64(math.Round(up*forecast.Certain)), why.Str()), nil
}

// feedOf finds a feed by its symbol or its address. Where a chain has built-in feeds, a forecast of any other is void.
func (g *Gateway) feedOf(asset string) (evm.Feed, error) {
	feeds := evm.BuiltInFeeds(g.ChainID)
	anyFeed := feeds == nil
	if anyFeed {
		feeds = g.Feeds
	}
	address, notAddress := base.ParseAddress(asset)
	found := slices.IndexFunc(feeds, func(f evm.Feed) bool { return strings.EqualFold(f.Symbol, asset) || f.Address == address })
	switch {
	case found >= 0:
		return feeds[found], nil
	case anyFeed && notAddress == nil && !address.IsZero():
		return evm.Feed{Address: address}, nil
	}
	var choices []string
	for _, feed := range feeds {
		choices = append(choices, feed.Symbol)
	}
	if anyFeed {
		choices = append(choices, "the address of a Chainlink feed")
	}
	return evm.Feed{}, fmt.Errorf("asset %q is not known on chain %d: the choices are %s", shorten(asset, 50), g.ChainID, strings.Join(choices, ", "))
}

// revealEvery is how often a gateway looks for private forecasts that have ended.
const revealEvery = 5 * time.Second

func (g *Gateway) watchForecasts() {
	for said, awake := "", true; awake; awake = transact.Sleep(g.stopping, revealEvery) == nil {
		if err := g.revealEnded(); err != nil && err.Error() != said && g.stopping.Err() == nil {
			said = err.Error()
			g.Log.Warn("will try again", "error", err)
		}
	}
}

func (g *Gateway) revealEnded() error {
	// One cause of a refusal is a wrong clock, by which a forecast would be revealed early.
	if g.checkRecording() != nil {
		return nil
	}
	revealed, err := g.forecasts.RevealEnded(g.stopping, g.Ledger, g.now())
	if len(revealed) > 0 {
		g.Log.Info("revealed the forecasts that have ended", "records", revealed)
	}
	return err
}
