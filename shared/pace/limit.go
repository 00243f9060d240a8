package pace

// A limit finds the largest size that an RPC allows, and follows it as it
// changes. After some requests have worked it tries a larger one; each such try
// that fails makes the next one smaller and later.
type limit struct {
	size   uint64 // 0 while no size has been refused
	most   uint64 // never tried beyond; 0 for no bound
	proven uint64 // the largest size known to work

	streak, after int // requests that have worked at this size, and how many earn a larger try
	shift         int // a larger try adds size >> shift
}

const maxAfter, maxShift = 512, 3

func (l *limit) next() uint64 {
	if l.streak < l.after {
		return l.size
	}
	larger := l.size + max(1, l.size>>l.shift)
	if l.most > 0 {
		return min(larger, l.most)
	}
	return larger
}

func (l *limit) worked(size uint64) {
	l.proven = max(l.proven, size)
	switch {
	case l.size == 0:
	case size > l.size:
		l.size, l.streak, l.after, l.shift = size, 0, 2, max(l.shift-1, 0)
	case size == l.size:
		l.streak++
	}
}

func (l *limit) refused(size, divisor uint64) {
	l.streak = 0
	if l.size > 0 && size > l.size {
		l.after, l.shift = min(4*l.after, maxAfter), min(l.shift+1, maxShift)
		return
	}
	l.size = (size + divisor - 1) / divisor
	if l.proven < size {
		l.size = max(l.size, l.proven)
	} else {
		l.proven = 0
	}
}
