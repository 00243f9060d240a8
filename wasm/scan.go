//go:build js

package main

import (
	"context"

	"github.com/sealbook/sealbook/shared/verify"
)

const (
	// Each thread downloads a few files while it scans one.
	filesPerThread = 3
	// A short history is done before a worker could start.
	filesBeforeWorkers = 8
)

// spread gives an audit's Scan and Parallel options, for this thread and
// threads-1 Web Workers. Whichever is free takes the next file.
func spread(h host, threads int) (func(context.Context, string, int) ([]byte, error), int) {
	const here = 0
	free := make(chan int, threads*filesPerThread)
	offer := func(thread int) {
		for range filesPerThread {
			free <- thread
		}
	}
	offer(here)
	asked := 0
	return func(ctx context.Context, location string, lines int) ([]byte, error) {
		if asked++; asked == filesBeforeWorkers+cap(free) {
			for thread := here + 1; thread < threads; thread++ {
				offer(thread)
			}
		}
		thread := <-free
		defer func() { free <- thread }()
		if thread != here {
			job := map[string]any{"op": "scan", "url": location, "lines": lines}
			// A worker that could not start, or failed, leaves the file to this thread.
			if summary, err := h.await(ctx, "delegate", thread, job); err != nil || summary.Truthy() {
				return toGo(summary), err
			}
		}
		return scan(ctx, h, location, lines), ctx.Err()
	}, cap(free)
}

// spare buffers keep the collector out of an audit: verify.Scan holds on to no part of a file.
var spare [][]byte

func scan(ctx context.Context, h host, location string, lines int) []byte {
	file := scanned{host: h}
	summary := verify.Scan(ctx, &file, location, lines)
	if file.buffer != nil {
		spare = append(spare, file.buffer)
	}
	return summary
}

// scanned fetches one file into a spare buffer.
type scanned struct {
	host
	buffer []byte
}

func (s *scanned) Fetch(ctx context.Context, location string, limit int) ([]byte, error) {
	// A doubtful file is read again, and compared with the first reading.
	if s.buffer != nil {
		return s.host.Fetch(ctx, location, limit)
	}
	reply, err := s.download(ctx, location, limit)
	if err != nil {
		return nil, err
	}
	if last := len(spare) - 1; last >= 0 {
		s.buffer, spare = spare[last], spare[:last]
	}
	s.buffer = readBody(s.buffer, reply)
	return s.buffer, nil
}
