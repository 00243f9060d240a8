package devnettest

import (
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"golang.org/x/time/rate"
)

func (f Fault) when(refused bool) Fault {
	if refused {
		return f
	}
	return Pass
}

// BatchLimit meets a batch of more than so many calls with a fault.
func BatchLimit(most int, fault Fault) func([]Call) Fault {
	return func(calls []Call) Fault { return fault.when(len(calls) > most) }
}

// LogLimit meets an eth_getLogs over more than so many blocks with a fault.
func LogLimit(most uint64, fault Fault) func([]Call) Fault {
	return func(calls []Call) Fault {
		return fault.when(slices.ContainsFunc(calls, func(call Call) bool {
			if call.Method != "eth_getLogs" || len(call.Params) == 0 {
				return false
			}
			filter := decode[struct{ FromBlock, ToBlock hexutil.Uint64 }](call.Params[0])
			return uint64(filter.ToBlock) >= uint64(filter.FromBlock)+most
		}))
	}
}

// RateLimit meets calls beyond so many a second with a fault. Each call of a batch counts.
func RateLimit(perSecond int, fault Fault) func([]Call) Fault {
	limiter := rate.NewLimiter(rate.Limit(perSecond), perSecond)
	return func(calls []Call) Fault { return fault.when(!limiter.AllowN(time.Now(), len(calls))) }
}
