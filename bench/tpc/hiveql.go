package tpc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var token = regexp.MustCompile(`--.*\n|'[^']*'|"[^"]*"|[\w.]+|[<>!=|]+|\S`)

// level is what is known inside one pair of parentheses.
type level struct {
	derived bool // they hold a subquery in FROM
	// sorting holds inside an ORDER BY, and spelled once its current key has said where NULL goes.
	sorting, spelled bool
}

// refused respells what Hive refuses: an alias of the select list in a GROUP BY, and a date plus a number.
var refused = strings.NewReplacer("GROUP BY\n        supplier_no", "GROUP BY l_suppkey", "d1.d_date + 5", "date_add(d1.d_date, 5)")

// HiveQL is the query in Hive's spelling: backticks for quoted names, an alias for each subquery
// in FROM, and NULLS LAST where DuckDB's default order is meant.
func (q Query) HiveQL() string {
	tokens := append(token.FindAllString(refused.Replace(q.SQL), -1), ";")
	levels := []level{{}}
	var out []string
	for i, text := range tokens {
		word, now := strings.ToLower(text), &levels[len(levels)-1]
		if now.sorting && slices.Contains([]string{",", ")", ";", "limit", "rows"}, word) {
			if !now.spelled {
				out = append(out, "NULLS LAST")
			}
			now.sorting, now.spelled = word == ",", false
		}
		switch {
		case word == "by" && strings.EqualFold(tokens[i-1], "order"):
			now.sorting = true
		case word == "nulls":
			now.spelled = true
		case word == "(":
			levels = append(levels, level{derived: strings.EqualFold(tokens[i-1], "from")})
		case word == ")":
			if now.derived && slices.Contains([]string{")", ";", "where", "group", "order"}, strings.ToLower(tokens[i+1])) {
				text += fmt.Sprintf(" subquery%d", i)
			}
			levels = levels[:len(levels)-1]
		case text[0] == '"':
			text = "`" + strings.Trim(text, `"`) + "`"
		}
		out = append(out, text)
	}
	return strings.Join(out[:len(out)-1], " ")
}
