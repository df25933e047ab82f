package syntax

import "strings"

type wordSet map[string]bool

func words(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

func (t *token) in(set wordSet) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && set[t.text]
}

var (
	// reserved are the words that no release of Hive takes as a bare name in an expression. The others that
	// some releases reserve, such as date, user, rows and order, are names wherever that is unambiguous.
	reserved = words(`select from where having join on and or not case when then else end distinct as union
		between in is like rlike regexp lateral insert null true false`)

	// reservedLater are the names that Hive 2.3 or 3 takes only between backticks.
	reservedLater = words(`all alter array authorization bigint binary boolean both by cast char column commit conf constraint
		create cross cube current cursor database date decimal delete describe double drop exchange exists
		extended external extract fetch float floor following for foreign full function grant group grouping if
		import inner int integer intersect interval into left less local macro map more none numeric of only
		order out outer over partialscan partition percent preceding precision preserve primary procedure range
		reads reduce references revoke right rollback rollup row rows set smallint start sync table tablesample
		time timestamp to transform trigger truncate unbounded uniquejoin update user using values varchar window
		with`)

	queryStarts        = words("select with from")
	queryContinuations = words(") union intersect except minus order sort distribute cluster limit")
	beforeBy           = words("group order sort distribute cluster partition")
	neverAlias         = words(`limit intersect except minus left right full inner outer cross tablesample using map reduce`)
	endsItem           = words(", ) from")
)

// aliasAhead reports whether the next token is an alias written without AS, and not the start of a clause.
func (p *parser) aliasAhead() bool {
	t, next := p.peek(0), p.peek(1)
	switch {
	case t.kind != wordToken:
		return t.kind == quotedToken
	case t.in(reserved), t.in(neverAlias):
		return false
	case t.in(beforeBy):
		return !next.is("by")
	case t.is("window"):
		return !next.isName() || !p.peek(2).is("as")
	case t.is("semi"), t.is("anti"):
		return !next.is("join")
	case t.is("qualify"):
		return next.kind == endToken || next.in(endsItem)
	}
	return true
}
