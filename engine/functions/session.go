package functions

import (
	"errors"
	"fmt"

	"flowd/engine/column"
	"flowd/engine/types"
)

// hiveVersion is the release whose answers the engine gives, and then the word in which Hive names its build.
const hiveVersion = "2.3.9 flowd"

func sessionFunctions() []Function {
	user := func(env *Env) *column.Vector { return column.Of(stringType, env.User) }
	return []Function{
		ofSession("current_database() - the name of the database in use", func(env *Env) *column.Vector {
			return column.Of(stringType, env.Database)
		}).alias("current_schema"),
		ofSession("current_user() - the name of the user", user),
		ofSession("logged_in_user() - the name of the user", user),
		ofSession("version() - the version of Hive that the engine follows", func(*Env) *column.Vector { return column.Of(stringType, hiveVersion) }),
		scalar("uuid() - a random UUID", always(Impl{Result: stringType, SQL: "CAST(uuid() AS VARCHAR)", Volatile: true})),
		scalar("typeof(x) - the name of x's type", func(_ Call, params []types.Type) (Impl, error) {
			return constant(nil, column.Of(stringType, params[0].String())), nil
		}, anyParam),
	}
}

func ofSession(usage string, value func(*Env) *column.Vector) Function {
	return scalar(usage, func(call Call, _ []types.Type) (Impl, error) { return constant(nil, value(call.Env)), nil })
}

// ErrUnavailable marks a function of Hive's that the engine lacks.
var ErrUnavailable = errors.New("is not supported by the embedded engine")

// unavailableFunctions are in the table so that calling one says why it fails and what to do.
func unavailableFunctions() []Function {
	var entries []Function
	refuse := func(reason string, names ...string) {
		for _, name := range names {
			entries = append(entries, Function{
				Name: name, Usage: name + "(...) - not supported: " + reason, MaxArgs: Variadic,
				Scalar: func(Call) (Impl, error) {
					return Impl{}, fmt.Errorf("%s %w: %s. Define it with CREATE TEMPORARY MACRO %[1]s(...), or run the script on a HiveServer2 with --hive-server",
						name, ErrUnavailable, reason)
				},
			})
		}
	}
	refuse("it calls Java code", "reflect", "reflect2", "java_method")
	refuse("it needs the type UNIONTYPE", "create_union", "extract_union")
	refuse("it reads a file of the machine that it runs on", "in_file")
	refuse("it serves Hive's bitmap indexes", "ewah_bitmap", "ewah_bitmap_and", "ewah_bitmap_empty", "ewah_bitmap_or")
	refuse("it is a partitioned table function", "matchpath", "noop", "noopstreaming", "noopwithmap", "noopwithmapstreaming", "windowingtablefunction")
	refuse("it is internal to Hive's planner", "bloom_filter", "in_bloom_filter", "cardinality_violation", "compute_stats",
		"get_splits", "internal_interval", "sq_count_check")
	return entries
}
