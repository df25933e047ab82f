package syntax

import (
	"fmt"
	"strings"
)

// Quote puts an identifier in backticks.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Escape spells text for use between quotes of either kind. No character of the result can end the
// literal or the statement, or start a variable reference.
func Escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r < ' ' || strings.ContainsRune(`\'";$`, r) {
			fmt.Fprintf(&out, `\%03o`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
