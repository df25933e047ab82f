package main

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"flowd/bench/tpc"
)

// scannedFormats are the formats that Go decodes, by the clause that declares each.
var scannedFormats = []struct{ name, clause string }{
	{"text", "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'"},
	{"ORC", "STORED AS ORC"},
	{"Avro", "STORED AS AVRO"},
}

// everyColumn does little but decode.
const everyColumn = `SELECT max(l_orderkey), max(l_partkey), max(l_suppkey), max(l_linenumber), max(l_quantity),
	max(l_extendedprice), max(l_discount), max(l_tax), max(l_shipdate), max(l_commitdate), max(l_receiptdate),
	sum(length(l_returnflag)), sum(length(l_linestatus)), sum(length(l_shipinstruct)), sum(length(l_shipmode)),
	sum(length(l_comment)) FROM lineitem`

// scans times TPC-H's queries 1 and 6, and one that reads every column, on copies of lineitem that flowd writes.
func scans(l *lab) ([]row, error) {
	return l.withSuite(tpc.H, func(t tpcLab) (rows []row, err error) {
		queries := []string{everyColumn, t.data.Queries[0].HiveQL(), t.data.Queries[5].HiveQL()}
		lineitem := t.data.Tables[slices.IndexFunc(t.data.Tables, func(table tpc.Table) bool { return table.Name == "lineitem" })]
		var peerSetup string
		var peerQueries []string
		var ours []float64
		for _, format := range scannedFormats {
			table := "lineitem_" + strings.ToLower(format.name)
			create := func(uri string) string {
				return fmt.Sprintf("CREATE EXTERNAL TABLE %s (%s) %s LOCATION '%s/%[1]s';\n", table, lineitem.Columns, format.clause, uri)
			}
			if _, err := t.session.Run(context.Background(), create("")+"INSERT INTO "+table+" SELECT * FROM lineitem"); err != nil {
				return nil, err
			}
			peerSetup += create("file://" + t.data.Dir)
			for _, original := range queries {
				query := strings.ReplaceAll(original, "lineitem", table)
				millis, err := t.timeSameAnswer(query, original)
				if err != nil {
					return nil, err
				}
				ours, peerQueries = append(ours, millis), append(peerQueries, query)
			}
			rows = append(rows, row{
				work: "lineitem as " + format.name + ", geometric mean", unit: "ms", flowd: geometricMean(ours[len(ours)-len(queries):]),
			})
		}
		fmt.Fprintf(os.Stderr, "scans (every column, query 1, query 6, for each format): %.0f ms\n", ours)
		if l.noPeers {
			return rows, nil
		}
		theirs, err := l.warmSpark(peerSetup, peerQueries)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(os.Stderr, "Spark: %.0f ms\n", theirs)
		for i := range rows {
			rows[i].peer, rows[i].peerFigure = "Spark", geometricMean(theirs[i*len(queries):][:len(queries)])
		}
		return rows, nil
	})
}

// timeSameAnswer times a query that must answer as the reference does.
func (t tpcLab) timeSameAnswer(query, reference string) (float64, error) {
	want, err := t.session.Run(context.Background(), reference)
	if err != nil {
		return 0, err
	}
	return warm(func() error {
		got, err := t.session.Run(context.Background(), query)
		if err == nil && !reflect.DeepEqual(got, want) {
			err = fmt.Errorf("%s\nanswers %v, not %v", query, got, want)
		}
		return err
	})
}
