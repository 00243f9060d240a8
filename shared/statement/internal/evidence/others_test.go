package evidence

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/sealbook/sealbook/shared/base"
)

func TestEachNoncesAddressIsGoEthereums(t *testing.T) {
	sender := base.Address{0xab, 19: 1}
	for nonce := range maxNonces {
		if got, want := createdAt(sender, nonce), crypto.CreateAddress(common.Address(sender), uint64(nonce)); got != base.Address(want) {
			t.Fatalf("nonce %d: got %s, want %s", nonce, got, want)
		}
	}
}
