package view

import (
	"context"

	"github.com/sealbook/sealbook/shared/archive"
)

func (v *View) headersFile(ctx context.Context, k int64) ([]byte, error) {
	first, last := span(k)
	headers, err := v.store.Headers(ctx, v.desk.Address, first, last)
	if len(headers) == 0 {
		return nil, err
	}
	return archive.HeadersValue(headers).Bytes(), err
}
