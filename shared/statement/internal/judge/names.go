package judge

import (
	"slices"
	"strings"

	"github.com/sealbook/sealbook/shared/evm"
)

const maxSymbol = 12

// Name gives asset i a symbol, unless it has a built-in one. A token may call itself
// anything, so one that takes another's name, or no plain name, goes by its address.
func Name(assets []Asset, i int, reply evm.Reply, chain *evm.Chain) {
	asset := &assets[i]
	if asset.Symbol != "" {
		return
	}
	// A string comes as its offset, its length and its bytes.
	symbol := ""
	if n := reply.Uint(1); reply.Has(3) && n.IsInt64() && n.Int64() <= maxSymbol {
		symbol = string(reply.Data[64 : 64+n.Int64()])
	}
	taken := slices.ContainsFunc(assets, func(a Asset) bool { return strings.EqualFold(a.Symbol, symbol) }) ||
		chain != nil && slices.ContainsFunc(chain.Assets, func(a evm.Asset) bool { return strings.EqualFold(a.Symbol, symbol) })
	if asset.Symbol = symbol; taken || !IsPlain(symbol) {
		asset.Symbol = asset.Token.String()
	}
}

// IsPlain reports whether a name is safe in a page, a terminal and a spreadsheet as it is.
func IsPlain(name string) bool {
	for i := range len(name) {
		letter := name[i] | 0x20
		if ('a' > letter || letter > 'z') && ('0' > name[i] || name[i] > '9') && (i == 0 || strings.IndexByte(".-:", name[i]) < 0) {
			return false
		}
	}
	return name != ""
}
