package functions

// groups lists the parts of the table, one for each file of entries.
func groups() [][]Function {
	return [][]Function{
		casts(),
		arithmeticOperators(),
		predicates(),
		accessors(),
		aggregates(),
	}
}
