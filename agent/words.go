package agent

import (
	"strings"

	"github.com/sealbook/sealbook/shared/canon"
)

// moveInWords puts a record's candidate in words, or gives "" if it has none.
func moveInWords(body canon.Value) string {
	candidate, preview := body.Get("candidate"), body.Get("preview")
	symbol, in, out := candidate.Get("symbol").Str(), candidate.Get("amountIn").Str(), ""
	if !preview.IsNull() {
		in, out = preview.Get("amountIn").Str(), " for about "+short(preview.Get("expectedOut").Str())+" USDG"
	}
	switch candidate.Get("side").Str() {
	case "buy":
		return "buy " + symbol + " for " + in + " USDG"
	case "sell":
		return "sell " + short(in) + " " + symbol + out
	case "sweep":
		return "put " + in + " USDG into the vault"
	case "redeem":
		return "redeem " + short(in) + " vault shares" + out
	}
	return ""
}

// short cuts a decimal to six places.
func short(amount string) string {
	if point := strings.IndexByte(amount, '.'); point >= 0 {
		return amount[:min(len(amount), point+7)]
	}
	return amount
}
