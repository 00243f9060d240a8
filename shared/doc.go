// Package shared holds no code. The packages under it are compiled both into the command
// and into the WebAssembly module, so the code that writes a record is the code that checks it.
//
// They open no file or socket and read no clock. They are handed a way to fetch files and to
// reach an RPC, so they give the same report natively and in a browser.
//
// To keep the module small, they use no fmt or regexp, and have their own RPC client. They have
// their own JSON reader too, because encoding/json accepts duplicate keys and mends bad UTF-8,
// which would let two readers see two records.
//
// Each fact has one owner, which the others ask: record alone knows which version of a record
// has what. Packages verify and statement are each split into evidence, which reads, judge, which
// decides in pure functions, and explain, which words the result.
package shared
