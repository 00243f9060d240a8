package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// askYes puts a question on the terminal. No answer is a no, and Ctrl-C ends the wait.
func askYes(cmd *cobra.Command, question string) bool {
	cmd.PrintErr(question + " [y/N] ")
	// A byte at a time, so that the next question's answer stays unread.
	var line []byte
	for next := make([]byte, 1); ; line = append(line, next[0]) {
		if n, _ := cmd.InOrStdin().Read(next); n == 0 {
			fmt.Fprintln(cmd.ErrOrStderr())
			break
		} else if next[0] == '\n' {
			break
		}
	}
	answer := strings.ToLower(strings.TrimSpace(string(line)))
	return answer == "y" || answer == "yes"
}
