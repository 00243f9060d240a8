package forecast

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/evm"
	"github.com/sealbook/sealbook/shared/internal/history"
	"github.com/sealbook/sealbook/shared/record"
)

var feed = base.Address{0xfe}

const hour = base.Hour

// entry reads a record whose files are each a name, which ends in * if it is salted, and a content.
func entry(t testing.TB, kind string, pairs ...string) (Forecast, bool) {
	files := []canon.Value{}
	for pair := range slices.Chunk(pairs, 2) {
		name, salted := strings.CutSuffix(pair[0], "*")
		files = append(files, canon.Object("name", name, "salted", salted, "sha256", base.SHA256([]byte(pair[1])).Digits()))
	}
	r, err := record.Parse(canon.Object(
		"schemaVersion", 4, "kind", kind, "chainId", 1, "desk", base.Address{1}, "seq", 7, "prevHash", base.Hash{},
		"chain", canon.Object("seqBefore", 0, "headBefore", base.Hash{}), "decidedAt", hour, "mandate", nil,
		"title", "", "files", files, "call", nil, "follows", nil, "trade", nil).Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return Read(r, func(i int) []byte { return []byte(pairs[2*i+1]) })
}

func TestReading(t *testing.T) {
	asked := Question{Feed: feed, Until: 24 * hour, Symbol: "BRK.B"}
	q, a := string(asked.Bytes()), string(AnswerBytes(7000, "Margins."))
	whole, hidden := Forecast{Seq: 7, Question: asked, UpBps: 7000, Shown: true}, Forecast{Seq: 7, Question: asked}
	void := func(reason string) Forecast { return Forecast{Seq: 7, Unreadable: reason} }
	for _, c := range []struct {
		files []string
		want  Forecast
	}{
		{[]string{"question", q, "forecast", a}, whole},
		{[]string{"forecast*", "\ufeff" + a + "\r\n", "note", "", "question", q}, whole},
		{[]string{"question", q}, hidden},
		{[]string{"question", q, "forecast*", ""}, hidden},
		{[]string{"question", q, "forecast", a, "forecast*", ""}, hidden},
		{[]string{"question", q, "forecast", `{"upBps":10001}`}, hidden},
		{[]string{"question", q, "forecast", `{"upBps":-1}`}, hidden},
		{[]string{"question", q, "forecast", `{"upBps":0.7}`}, hidden},
		{[]string{"question", q, "forecast", `{"upBps":0,"upBps":9000}`}, hidden},
		{[]string{"question", strings.Replace(q, "BRK.B", "=1+1", 1)}, Forecast{Seq: 7, Question: Question{Feed: feed, Until: 24 * hour}}},
		{[]string{"question*", q}, void(PrivateQuestion)},
		{[]string{"question", q, "question", q}, void(TwoQuestions)},
		{[]string{"question", `{"feed":"NVDA","until":"tomorrow"}`}, void(BadQuestion)},
	} {
		if got, ok := entry(t, "entry", c.files...); !ok || got != c.want {
			t.Errorf("%q is %+v, want %+v", c.files, got, c.want)
		}
	}
	if _, ok := entry(t, "entry", "forecast", a); ok {
		t.Error("an entry with no question is a forecast")
	}
	if _, ok := entry(t, "call", "question", q); ok {
		t.Error("a call is a forecast")
	}
}

func FuzzForecast(f *testing.F) {
	f.Add(string(Question{Feed: feed, Until: hour, Symbol: "A"}.Bytes()), `{"upBps":7000}`)
	f.Fuzz(func(t *testing.T, question, answer string) {
		read, _ := entry(t, "entry", "question", question, "forecast", answer)
		s := Judge([]Forecast{read}, nil, map[base.Address]history.Answers{read.Feed: {{At: hour, Price: big.NewInt(1)}, {At: 1 << 50, Price: big.NewInt(2)}}})
		if s.BrierBps < 0 || s.BrierBps > Certain || s.Scored()+s.Open+s.Void != 1 || strings.ContainsAny(read.Symbol, "=+-@,\"\n") {
			t.Errorf("%+v", s)
		}
	})
}

func TestEachStatus(t *testing.T) {
	var answers history.Answers
	for i, price := range []int64{100, 110, 105, 105, 120, 90, 95, 99} {
		answers = append(answers, history.Answer{At: base.Time(i+1) * 10 * hour, Price: big.NewInt(price)})
	}
	made := func(sealedAt, until base.Time, upBps int64) Forecast {
		return Forecast{Question: Question{Feed: feed, Until: until}, UpBps: max(upBps, 0), Shown: upBps >= 0, SealedAt: sealedAt}
	}
	elsewhere := made(0, 15*hour, 9000)
	elsewhere.Feed = base.Address{9}
	cases := []struct {
		Forecast
		want string
	}{
		{elsewhere, "void other_feed"},
		{made(0, 9*hour, 9000), "void too_late"},
		{made(0, 10*hour, 7000), "right"}, // from 100 to 110
		{made(9*hour, 25*hour, 0), "void overlaps"},
		{made(10*hour-base.Minute, 25*hour, 0), "void overlaps"},
		{made(10*hour, 25*hour, 6000), "wrong"}, // from 110 to 105
		{made(25*hour, 35*hour, 9000), "void same_price"},
		{made(30*hour, 45*hour, -1), "hidden"},                      // from 105 to 120
		{made(50*hour-base.Minute, 55*hour, 9000), "void too_late"}, // the answer a minute after its seal does not count
		{made(50*hour, 65*hour, 5000), "even"},
		{made(65*hour, 80*hour, -1), "open"},
	}
	var all []Forecast
	for _, c := range cases {
		all = append(all, c.Forecast)
	}
	s := Judge(all, []evm.Feed{{Symbol: "NVDA", Address: feed}}, map[base.Address]history.Answers{feed: answers})
	for i, j := range s.Forecasts {
		if got := strings.TrimSpace(string(j.Status) + " " + j.Reason); got != cases[i].want {
			t.Errorf("forecast %d is %s, want %s", i, got, cases[i].want)
		}
	}
	if s.BrierBps != (900+3600+10000+2500)/4 || s.Rose != 3 || s.Void != 6 || s.Forecasts[2].Symbol != "NVDA" {
		t.Errorf("%+v", s)
	}
}

// A cheat picks everything that an operator can: when to seal, for how long, how often, and what to reveal once
// it knows the outcome. It also knows each answer a minute early. Prices are a fair coin's.
func TestNoTrickBeatsOneHalf(t *testing.T) {
	for seed := range uint64(60) {
		dice := rand.New(rand.NewPCG(seed, 0))
		var answers history.Answers
		for at, price := base.Time(0), int64(1e9); len(answers) < 20_000; {
			at += base.Time(1+dice.IntN(1+[]int{30, 600, 200_000}[dice.IntN(3)])) * base.Second
			price += int64(dice.IntN(3) - 1)
			answers = append(answers, history.Answer{At: at, Price: big.NewInt(price)})
		}
		repeats, hedges, hidesLosers := 1+dice.IntN(5), dice.IntN(2) == 0, dice.IntN(2) == 0
		bold, span := int64(500+dice.IntN(4501)), []base.Time{2 * base.Minute, hour, 72 * hour}[dice.IntN(3)]
		var all []Forecast
		for i := 1; i < len(answers)-1; i += 1 + dice.IntN(4) {
			sealedAt := answers[i].At - base.Time(dice.IntN(61))*base.Second
			lean := bold * int64(2*answers[i].Price.Cmp(answers[i-1].Price)+1) / 3
			for n := range repeats {
				f := Forecast{Question: Question{Feed: feed, Until: sealedAt + span + base.Time(n)*base.Minute}, UpBps: Certain/2 + lean, Shown: true, SealedAt: sealedAt}
				if all = append(all, f); hedges {
					lean = -lean
				}
			}
		}
		slices.SortStableFunc(all, func(a, b Forecast) int { return int(a.SealedAt - b.SealedAt) })
		prices := map[base.Address]history.Answers{feed: answers}
		s := Judge(all, nil, prices)
		if hidesLosers {
			for i, j := range s.Forecasts {
				all[i].Shown = j.Status == Right
			}
			honest := s
			if s = Judge(all, nil, prices); s.BrierBps < honest.BrierBps || s.Right != honest.Right {
				t.Errorf("seed %d: hiding took the score from %d to %d", seed, honest.BrierBps, s.BrierBps)
			}
		}
		// Four standard deviations of a fair coin.
		n := s.Scored()
		if lead := 2*s.Right - n; n < 300 || lead > 0 && lead*lead > 16*n || s.BrierBps < 2480 {
			t.Errorf("seed %d: %d of %d are right, and the score is %d", seed, s.Right, n, s.BrierBps)
		}
	}
}
