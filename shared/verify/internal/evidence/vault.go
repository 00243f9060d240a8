package evidence

import (
	"context"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/desk"
	"github.com/sealbook/sealbook/shared/evm"
)

// VaultTokens are the two that a vault move exchanges, which its event does not name.
// One that the contract does not tell is zero.
type VaultTokens struct{ Cash, Vault base.Address }

// VaultTokens reads a desk's, which never change. Of a contract that tells neither, they are the chain's own.
func (c *Chain) VaultTokens(ctx context.Context, address base.Address) (VaultTokens, error) {
	all, views := make([]VaultTokens, len(c.Clients)), desk.At(address)
	err := c.Agree("the desk's vault", func(i int, client *evm.Client) (string, error) {
		replies, err := client.Calls(ctx, evm.Latest, views.USDG(), views.Vault())
		if err != nil {
			return "", err
		}
		all[i] = VaultTokens{replies[0].Address(0), replies[1].Address(0)}
		return all[i].Cash.String() + all[i].Vault.String(), nil
	})
	if all[0] == (VaultTokens{}) && c.Known != nil {
		return VaultTokens{c.Known.USDG, c.Known.Vault}, err
	}
	return all[0], err
}
