package archive

import (
	"errors"
	"testing"

	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/internal/shapetest"
)

func TestProofSchema(t *testing.T) {
	schema := shapetest.Schema("Sealbook proof, version 1",
		"All that is needed, beside an RPC, to check one record. Readers ignore members that they do not know.", proofShape)
	records := schema["properties"].(shapetest.Object)["records"].(shapetest.Object)
	records["minItems"] = 1
	records["description"] = "From the record in question to the one whose fingerprint is on the chain. " +
		"Each is judged by its own version's schema: a proof that holds a bad record can be read, and fails."
	shapetest.Current(t, "proof-v1", schema)
	shapetest.Agree(t, "proof-v1", proofShape, func(text []byte) error {
		if v, _ := canon.Parse(text); !v.Has("proof") {
			return errors.New("at most a bare record")
		}
		_, err := ParseProof(text)
		return err
	})
}
