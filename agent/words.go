package agent

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/rules"
)

// moveInWords gives "" for no move.
func moveInWords(m *rules.Move) string {
	if m == nil {
		return ""
	}
	proceeds := ""
	if m.ExpectedOut != nil {
		proceeds = " for about " + usdg(m.ExpectedOut)
	}
	switch m.Side {
	case rules.SideBuy:
		return "buy " + m.Symbol + " for " + usdg(m.AmountIn)
	case rules.SideSell:
		return "sell " + tokens(m.AmountIn) + " " + m.Symbol + proceeds
	case rules.SideSweep:
		return "put " + usdg(m.AmountIn) + " into the vault"
	}
	return "redeem " + tokens(m.AmountIn) + " vault shares" + proceeds
}

// cutInWords says why the limits changed the weight that the advisor named for an asset, or is "" if they did not.
func cutInWords(t rules.Target, symbol string) string {
	named, allowed := t.NamedBps(symbol), t.AllowedBps(symbol)
	if named == allowed {
		return ""
	}
	percent := func(bps int64) string { return base.FormatDecimal(big.NewInt(bps), 2) + "%" }
	text := fmt.Sprintf("The advisor named %s for %s, which your limits made %s.", percent(named), symbol, percent(allowed))
	for _, cut := range t.Cuts {
		if (cut.Symbol == "" || cut.Symbol == symbol) && !strings.Contains(text, cut.Text) {
			text += " " + cut.Text
		}
	}
	return text
}

func usdg(units *big.Int) string { return base.FormatDecimal(units, base.USDGDecimals) + " USDG" }

func tokens(units *big.Int) string {
	return cutDecimal(base.FormatDecimal(units, base.TokenDecimals), 6)
}

func cutDecimal(amount string, places int) string {
	if point := strings.IndexByte(amount, '.'); point >= 0 {
		return amount[:min(len(amount), point+1+places)]
	}
	return amount
}

// claim is the agent's own account of the book, labelled as such.
func claim(d *rules.Decision) string {
	s, book := d.Summary(), "the book"
	if d.Mandate().Mode == "paper" {
		book = "the paper book, which is simulated money,"
	}
	return fmt.Sprintf("By the agent's own claim in record %d, %s is worth %s, a return of %s.", d.Seq, book, base.FormatUSDG(s.Value), base.FormatPercent(s.ReturnBps))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
