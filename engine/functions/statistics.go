package functions

import (
	"fmt"
	"strings"

	"flowd/engine/types"
)

func statistics() []Function {
	measured := doubleParam
	measured.accepts = readsAsDouble
	paired := param{wanted: "a number", accepts: func(t types.Type) bool { return t.IsNumeric() || t.Kind == types.Timestamp }, as: doubleType}
	single := func(usage, sql string) Function { return nativeAggregate(usage, doubleType, sql, measured) }
	pair := func(usage, sql string) Function { return nativeAggregate(usage, doubleType, sql, paired, paired) }
	// Hive gives 0 for a sample of one value, and NULL where DuckDB divides by a variance of 0.
	const sample = "CASE WHEN count({distinct}$1){over} = 1 THEN 0 ELSE %s({distinct}$1){over} END"
	const xVaries, yVaries = "regr_sxx($1, $2){over} <> 0", "regr_syy($1, $2){over} <> 0"
	return []Function{
		single("var_pop(x) - the variance of a population", "var_pop({distinct}$1){over}").alias("variance"),
		single("var_samp(x) - the variance of a sample", fmt.Sprintf(sample, "var_samp")),
		single("stddev_pop(x) - the standard deviation of a population", "stddev_pop({distinct}$1){over}").alias("std", "stddev"),
		single("stddev_samp(x) - the standard deviation of a sample", fmt.Sprintf(sample, "stddev_samp")),
		pair("covar_pop(y, x) - the covariance of a population", "covar_pop({distinct}$1, $2){over}"),
		pair("covar_samp(y, x) - the covariance of a sample", "covar_samp({distinct}$1, $2){over}"),
		pair("corr(y, x) - Pearson's coefficient of correlation", "CASE WHEN "+xVaries+" AND "+yVaries+" THEN corr({distinct}$1, $2){over} END"),
		pair("regr_slope(y, x) - the slope of the regression line", "CASE WHEN "+xVaries+" THEN regr_slope({distinct}$1, $2){over} END"),
		pair("regr_intercept(y, x) - where the regression line meets x = 0", "CASE WHEN "+xVaries+" THEN regr_intercept({distinct}$1, $2){over} END"),
		pair("regr_r2(y, x) - the coefficient of determination", "regr_r2({distinct}$1, $2){over}"),
		pair("regr_sxx(y, x) - the sum of the squared deviations of x", "regr_sxx({distinct}$1, $2){over}"),
		pair("regr_syy(y, x) - the sum of the squared deviations of y", "regr_syy({distinct}$1, $2){over}"),
		pair("regr_sxy(y, x) - the sum of the products of the deviations", "regr_sxy({distinct}$1, $2){over}"),
		nativeAggregate("regr_count(y, x) - the number of rows in which neither is NULL", bigintType,
			"CAST(regr_count({distinct}$1, $2){over} AS BIGINT)", paired, paired),
		pairedAverage("regr_avgx(y, x) - the mean of x where y is not NULL", 1),
		pairedAverage("regr_avgy(y, x) - the mean of y where x is not NULL", 0),
		nativeAggregate("approx_distinct(x) - an estimate of the number of distinct values", bigintType, "approx_count_distinct($1){over}", primitiveParam),
		{Name: "$sum0", Usage: "$sum0(x) - the sum of integers, or 0 for none", MinArgs: 1, MaxArgs: 1, Aggregate: func(call Call) (Aggregate, error) {
			if !call.Args[0].Type.IsInteger() {
				return Aggregate{}, call.wrongType(0, "an integer")
			}
			sum, err := bindSum(call)
			sum.Parts[0].SQL = "coalesce(" + sum.Parts[0].SQL + ", 0)"
			return sum, err
		}},
	}
}

func nativeAggregate(usage string, result types.Type, sql string, params ...param) Function {
	return aggregate(usage, func(Call, []types.Type) (Aggregate, error) { return simpleAggregate(nil, sql, result), nil }, params...)
}

// pairedAverage is avg of one argument over the rows in which the other is set.
func pairedAverage(usage string, arg int) Function {
	return aggregate(usage, func(call Call, params []types.Type) (Aggregate, error) {
		call.Args = call.Args[arg : arg+1]
		average, err := bindAverage(call)
		if err != nil {
			return average, err
		}
		params[arg] = average.Params[0]
		value := fmt.Sprintf("CASE WHEN $%d IS NOT NULL THEN $%d END", 2-arg, 1+arg)
		for i, part := range average.Parts {
			average.Parts[i].SQL = strings.ReplaceAll(part.SQL, "$1", value)
		}
		return average, nil
	}, numberParam, numberParam)
}
