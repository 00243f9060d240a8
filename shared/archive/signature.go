package archive

import (
	"bytes"
	"context"
	"errors"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// MaxSignatureSize is the limit of a signature file, which may hold a request and its response.
const MaxSignatureSize = 16 << 20

// SignaturePath is the provider's signature of the answer in the record with this fingerprint.
func SignaturePath(fingerprint base.Hash) string {
	return "signatures/" + fingerprint.String() + ".json"
}

// Signature reads the file at [SignaturePath]. Most records have none, which gives nil with no error.
func (f Folder) Signature(ctx context.Context, fingerprint base.Hash) ([]byte, error) {
	data, err := f.read(ctx, SignaturePath(fingerprint), MaxSignatureSize)
	if errors.Is(err, ErrMissing) || errors.Is(err, StatusError(403)) {
		return nil, nil
	}
	// Hosts send all sorts in place of a file that they lack.
	if text, _ := canon.Decode(data); !bytes.Contains(text, []byte(`"signature"`)) {
		return nil, err
	}
	return data, nil
}
