// Package bench measures the built program beside its peers, each pair in one
// run on one machine. It holds only benchmarks: "make bench" runs them and prints
// one table, and docs/reference/performance.md gives the method.
package bench
