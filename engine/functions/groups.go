package functions

// groups lists the parts of the table, one for each file of entries.
func groups() [][]Function {
	return [][]Function{
		casts(),
		arithmeticOperators(),
		predicates(),
		accessors(),
		conditionals(),
		mathFunctions(),
		roundingFunctions(),
		stringFunctions(),
		searchFunctions(),
		patternFunctions(),
		formatFunctions(),
		encodingFunctions(),
		hashFunctions(),
		maskFunctions(),
		dateFunctions(),
		epochFunctions(),
		constructors(),
		collectionFunctions(),
		jsonFunctions(),
		xmlFunctions(),
		urlFunctions(),
		sessionFunctions(),
		generators(),
		aggregates(),
		statistics(),
		distributions(),
		windowFunctions(),
		unavailableFunctions(),
	}
}
