// Command other stands for a page's own Go program.
package main

import "syscall/js"

func main() {
	calls := 0
	js.Global().Set("count", js.FuncOf(func(js.Value, []js.Value) any {
		calls++
		return calls
	}))
	select {}
}
