package archive

import (
	"context"
	"strconv"

	"github.com/sealbook/sealbook/shared/base"
	"github.com/sealbook/sealbook/shared/canon"
)

// HeadersPath is the file with the block headers of the trades and vault moves in one file of seals.
// A log does not bear its block's time, and each header saves a reader the call that asks for it.
func HeadersPath(file int64) string { return "headers/" + strconv.FormatInt(file, 10) + ".json" }

// HeadersValue is the content of such a file. Each header is in RLP, the bytes that hash to its block's hash.
func HeadersValue(headers [][]byte) canon.Value {
	list := make([]canon.Value, len(headers))
	for i, header := range headers {
		list[i] = canon.Of(base.Hex(header))
	}
	return canon.Object("v", 1, "headers", list)
}

// BlockTimes gives the time in each header of one file, by the header's hash.
// A site need not publish any, so what cannot be read is left out.
func (f Folder) BlockTimes(ctx context.Context, file int64) map[base.Hash]base.Time {
	const limit = 2 << 20
	data, _ := ReadFile(ctx, f.Files, f.Locate(HeadersPath(file)), HeadersPath(file), limit)
	v, _ := parse(data)
	times := map[base.Hash]base.Time{}
	for _, item := range v.Get("headers").Items() {
		header, _ := base.ParseHex(item.Str())
		if t := headerTime(header); t != 0 {
			times[base.Keccak(header)] = t
		}
	}
	return times
}

// headerTime reads a header's twelfth field, or gives 0.
func headerTime(header []byte) base.Time {
	const timestampField, maxBytes = 12, 5
	fields, _ := cutRLP(header)
	var field []byte
	for range timestampField {
		field, fields = cutRLP(fields)
	}
	if len(field) > maxBytes {
		return 0
	}
	return base.Time(bigEndian(field)) * base.Second
}

// cutRLP gives the content of the first item, a string or a list, and what follows it. Both are nil if it is cut off.
func cutRLP(data []byte) (content, rest []byte) {
	const shortest, longestShort, maxLengthBytes = 0x80, 55, 3
	if len(data) == 0 {
		return nil, nil
	} else if data[0] < shortest {
		return data[:1], data[1:]
	}
	length, data := int64(data[0]&0x3f), data[1:]
	if n := length - longestShort; n > maxLengthBytes || n > int64(len(data)) {
		return nil, nil
	} else if n > 0 {
		length, data = bigEndian(data[:n]), data[n:]
	}
	if length > int64(len(data)) {
		return nil, nil
	}
	return data[:length], data[length:]
}

func bigEndian(digits []byte) (n int64) {
	for _, digit := range digits {
		n = n<<8 | int64(digit)
	}
	return n
}
