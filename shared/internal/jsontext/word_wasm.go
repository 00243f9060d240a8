package jsontext

import "unsafe"

// Word is the eight bytes of text from i, the first lowest. The caller has seen that they are there.
//
// For WebAssembly the compiler does not join eight loads into one. It allows one at any address.
func Word(text string, i int) uint64 {
	return *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), i))
}
