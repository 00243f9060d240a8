package archive

import (
	"bytes"
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
	"github.com/sealbook/sealbook/shared/record"
)

// maxSignatureSize is the limit of a signature file, which may hold a request and its response.
const maxSignatureSize = 16 << 20

// SignaturePath is the provider's signature of the answer in the record with this fingerprint.
func SignaturePath(fingerprint base.Hash) string {
	return "signatures/" + fingerprint.String() + ".json"
}

// Signature reads a record's file at [SignaturePath]. Most records have none, which gives nil with no error.
func (f Folder) Signature(ctx context.Context, head Head, r *record.Record) ([]byte, error) {
	if head.Signatures <= 0 || !r.HasAnswer() {
		return nil, nil
	}
	data, err := f.read(ctx, SignaturePath(r.Fingerprint), maxSignatureSize, func(data []byte) bool {
		return !IsHTML(data) && !isCutOff(data)
	})
	if errors.Is(err, ErrMissing) || errors.Is(err, StatusError(403)) {
		return nil, nil
	}
	// Hosts send all sorts in place of a file that they lack.
	if text, _ := canon.Decode(data); !bytes.Contains(text, []byte(`"signature"`)) {
		return nil, err
	}
	return data, nil
}

// withSignature adds a signature file to a proof. One that is not JSON goes in as a string, and is as bad there.
func withSignature(proof canon.Value, file []byte) canon.Value {
	if file == nil {
		return proof
	}
	v, err := parse(file)
	if err != nil {
		v = canon.Of(string(file))
	}
	return proof.With("signature", v)
}
