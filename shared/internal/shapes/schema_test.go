package shapes

import (
	"testing"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shape"
	"github.com/sealbook/sealbook/shared/internal/shapetest"
)

func TestSchemas(t *testing.T) {
	for _, format := range []struct {
		name, title, description string
		shape                    *shape.Shape
	}{
		{
			"mandate-v1", "Sealbook mandate, version 1",
			"The owner's instructions to Sealbook's own agent. Its fingerprint is the Keccak-256 of its RFC 8785 bytes. " +
				"The agent also refuses one that it cannot follow, such as one that lists an asset twice. Another agent's mandate may be any object.",
			Mandate,
		},
		{
			"snapshot-v1", "Sealbook snapshot, version 1",
			"All that Sealbook's own agent shows its advisor. Its name is the SHA-256 of its RFC 8785 bytes. Another agent's snapshot may have any members.",
			Snapshot,
		},
	} {
		t.Run(format.name, func(t *testing.T) {
			shapetest.Current(t, format.name, shapetest.Schema(format.title, format.description, format.shape))
			shapetest.Agree(t, format.name, format.shape, func(text []byte) error {
				v, err := canon.Parse(text)
				if err != nil {
					t.Fatal(err)
				}
				return format.shape.Err(v)
			})
		})
	}
}
