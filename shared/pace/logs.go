package pace

import "github.com/sealbook/sealbook/shared/base"

// A record may name any number of contracts.
const maxContracts = 256

// logLimit is the width for a contract's logs. A busy token times out on far fewer
// blocks than a Desk does, so each has its own, which starts as the widest known.
func (r *RPC) logLimit(contract base.Address) *limit {
	if l := r.logs[contract]; l != nil {
		return l
	}
	widest := limit{after: 2}
	for _, l := range r.logs {
		if l.proven > widest.proven {
			widest = *l
		}
	}
	if r.logs == nil || len(r.logs) >= maxContracts {
		r.logs = map[base.Address]*limit{}
	}
	r.logs[contract] = &widest
	return &widest
}

// LogBlocks is how many blocks to ask for in one eth_getLogs, out of those
// wanted, and whether the RPC has allowed so many before.
func (r *RPC) LogBlocks(contract base.Address, wanted uint64) (blocks uint64, proven bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.logLimit(contract)
	if blocks = wanted; l.size > 0 {
		blocks = min(wanted, l.next())
	}
	return blocks, blocks <= l.proven
}

// LogsInDoubt says whether the RPC has refused logs, and has not given any before or since.
func (r *RPC) LogsInDoubt() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refusedLogs && !r.gaveLogs
}

// LogsAccepted notes an eth_getLogs over so many blocks that was answered.
func (r *RPC) LogsAccepted(contract base.Address, blocks uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gaveLogs = true
	r.logLimit(contract).worked(blocks)
}

// LogsRefused notes an eth_getLogs over so many blocks that was not answered.
// A try that cost a long wait narrows the next one more.
func (r *RPC) LogsRefused(contract base.Address, blocks uint64, slow bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusedLogs = true
	switch {
	case blocks == 1:
		// Not even one block was given, so the width was never the cause.
		r.logs, r.gaveLogs = nil, false
	case slow:
		r.logLimit(contract).refused(blocks, 16)
	default:
		r.logLimit(contract).refused(blocks, 4)
	}
}
