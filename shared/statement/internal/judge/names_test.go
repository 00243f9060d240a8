package judge

import (
	"slices"
	"testing"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/evm"
)

func TestATokenCannotTakeAnothersName(t *testing.T) {
	token := base.Address{0xa1}
	for symbol, kept := range map[string]bool{
		"BRK.B": true, "nvda": false, "USDG": false, "=1+1": false, "-1": false, "A,B": false, "A\x1b[2J": false, "": false, "NVD\u0410": false, "MUCHTOOLONGANAME": false,
	} {
		offset, length := evm.UintWord(32), evm.UintWord(uint64(len(symbol)))
		reply := evm.Reply{OK: true, Data: slices.Concat(offset[:], length[:], []byte(symbol), make([]byte, 32-len(symbol)))}
		assets := []Asset{{Symbol: "USDG"}, {Kind: Token, Token: token}}
		Name(assets, 1, reply, evm.KnownChain(evm.RobinhoodChainID))
		if want := map[bool]string{true: symbol, false: token.String()}[kept]; assets[1].Symbol != want {
			t.Errorf("%q is named %q", symbol, assets[1].Symbol)
		}
	}
}
