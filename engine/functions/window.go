package functions

import (
	"flowd/engine/types"
)

func windowFunctions() []Function {
	return []Function{
		ranking("row_number() - the row's number in its partition, from 1", intType),
		ranking("rank() - 1 plus the number of rows that sort before this one", intType),
		ranking("dense_rank() - like rank, without gaps", intType),
		ranking("percent_rank() - the rank on a scale from 0 to 1", doubleType),
		ranking("cume_dist() - the share of rows that do not sort after this one", doubleType),
		aggregate("ntile(n) - which of n equal groups the row is in, from 1", func(call Call, _ []types.Type) (Aggregate, error) {
			_, err := call.constantCount(0, 1, 0)
			return windowed("CAST(ntile($1){over} AS INTEGER)", intType, true), err
		}, intParam),
		aggregate("lag(x[, n[, default]]) - x in the row n before this one, or default", bindNeighbour, anyParam, optional(intParam), optional(anyParam)),
		aggregate("lead(x[, n[, default]]) - x in the row n after this one, or default", bindNeighbour, anyParam, optional(intParam), optional(anyParam)),
		aggregate("first_value(x[, skip_nulls]) - x in the first row of the frame", bindFrameEnd, anyParam, optional(booleanParam)),
		aggregate("last_value(x[, skip_nulls]) - x in the last row of the frame", bindFrameEnd, anyParam, optional(booleanParam)),
	}
}

// aggregate is scalar for an aggregate or window function.
func aggregate(usage string, bind func(call Call, params []types.Type) (Aggregate, error), params ...param) Function {
	f := signature(params).entry(usage)
	f.Aggregate = func(call Call) (Aggregate, error) {
		resolved, err := signature(params).resolve(call)
		if err != nil {
			return Aggregate{}, err
		}
		result, err := bind(call, resolved)
		result.Params = resolved
		return result, err
	}
	return f
}

func windowed(sql string, result types.Type, unframed bool) Aggregate {
	return Aggregate{Parts: []Part{{SQL: sql, Type: result}}, WindowOnly: true, Unframed: unframed}
}

func ranking(usage string, result types.Type) Function {
	return aggregate(usage, func(call Call, _ []types.Type) (Aggregate, error) {
		return windowed("CAST("+call.Name+"(){over} AS "+DuckType(result)+")", result, true), nil
	})
}

func bindNeighbour(call Call, params []types.Type) (Aggregate, error) {
	_, err := call.constantCount(1, 0, 1)
	if len(params) == 3 && params[0].Kind == types.Void {
		params[0] = params[2]
	} else if len(params) == 3 {
		params[2] = params[0]
	}
	return windowed(call.Name+"("+placeholders(1, len(params), ", ")+"){over}", params[0], true), err
}

func bindFrameEnd(call Call, params []types.Type) (Aggregate, error) {
	nulls := ""
	if len(params) > 1 {
		skip, err := call.constantAs(1, booleanType)
		if err != nil {
			return Aggregate{}, err
		}
		if !skip.Nulls[0] && skip.Ints[0] != 0 {
			nulls = " IGNORE NULLS"
		}
	}
	return windowed(call.Name+"($1"+nulls+"){over}", params[0], false), nil
}
