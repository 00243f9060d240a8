package record

import "bytes"

// HasAnswer reports whether the record gives something as an advisor's or a model's answer,
// which a provider might have signed. The built-in advisor's counts, since an operator
// could otherwise give that name to the answers that it made up.
func (r *Record) HasAnswer() bool {
	if r.HasFiles() {
		body := r.Value()
		if status, _ := body.Get("call").Get("status").Int(); body.Get("call").IsNull() || status >= 400 {
			return false
		}
		for _, file := range body.Get("files").All {
			if file.Get("name").Str() != "request" {
				return true
			}
		}
		return false
	}
	// An audit asks this of every record, and most need not be parsed again.
	if !bytes.Contains(r.Bytes, []byte(`"serv":{`)) {
		return false
	}
	serv := r.Value().Get("serv")
	failed := serv.Get("error").Str() != "" && serv.Get("raw").IsNull() && serv.Get("decision").IsNull()
	return !serv.IsNull() && !failed
}
