package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"flowd/bench/tpc"
	"flowd/engine/duck"
)

// tpcLab is a suite at scale 1 with flowd's engine on it.
type tpcLab struct {
	*lab
	data    *tpc.Dataset
	session *tpc.Session
}

func (l *lab) withSuite(suite tpc.Suite, measure func(tpcLab) ([]row, error)) ([]row, error) {
	dir, err := l.freshFolder()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	data, err := suite.Generate(context.Background(), 1, filepath.Join(dir, "files"))
	if err != nil {
		return nil, err
	}
	session, err := data.Open(context.Background(), filepath.Join(dir, "data"))
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return measure(tpcLab{l, data, session})
}

// warm gives the median time of some work after one round that is not timed.
func warm(work func() error) (float64, error) {
	if err := work(); err != nil {
		return 0, err
	}
	return medianMillis(timedRounds, work)
}

func (t tpcLab) timeQuery(query string) (float64, error) {
	return warm(func() error {
		_, err := t.session.Run(context.Background(), query)
		return err
	})
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += math.Log(value)
	}
	return math.Exp(sum / float64(len(values)))
}

// besideDuckDB times each query as HiveQL and, right after it, as DuckDB's own SQL on the same files.
// Each query's figures go to standard error.
func (t tpcLab) besideDuckDB(name string) (row, error) {
	ctx, pool := context.Background(), duck.NewPool(filepath.Join(t.scratch, "spill"), 0)
	defer pool.Close()
	if err := t.data.CreateViews(ctx, pool); err != nil {
		return row{}, err
	}
	var ours, theirs []float64
	for _, query := range t.data.Queries {
		own, err := t.timeQuery(query.HiveQL())
		if err != nil {
			return row{}, fmt.Errorf("query %s: %w", query.Number, err)
		}
		peer, err := warm(func() error {
			_, err := tpc.Text(ctx, pool, query.SQL, 0)
			return err
		})
		if err != nil {
			return row{}, err
		}
		fmt.Fprintf(os.Stderr, "%s query %s: %.0f ms, DuckDB %.0f ms\n", name, query.Number, own, peer)
		ours, theirs = append(ours, own), append(theirs, peer)
	}
	return row{work: name + " scale 1, geometric mean", unit: "ms", flowd: geometricMean(ours), peer: "DuckDB", peerFigure: geometricMean(theirs)}, nil
}

func tpcDS(l *lab) ([]row, error) {
	return l.withSuite(tpc.DS, func(t tpcLab) ([]row, error) {
		r, err := t.besideDuckDB("TPC-DS")
		return []row{r}, err
	})
}

func tpcH(l *lab) ([]row, error) {
	return l.withSuite(tpc.H, func(t tpcLab) ([]row, error) {
		duckDB, err := t.besideDuckDB("TPC-H")
		if err != nil || l.noPeers {
			return []row{duckDB}, err
		}
		var queries []string
		for _, query := range t.data.Queries {
			queries = append(queries, query.HiveQL())
		}
		millis, err := l.warmSpark(t.data.CreateTables("file://"+t.data.Dir), queries)
		if err != nil {
			return nil, err
		}
		spark := duckDB
		spark.peer, spark.peerFigure = "Spark", geometricMean(millis)
		hive, err := t.besideHive([]string{queries[0], queries[2], queries[4], queries[5]})
		return []row{duckDB, spark, hive}, err
	})
}

// besideHive times both engines on copies of the tables that flowd writes, since Hive cannot read DuckDB's decimals.
func (t tpcLab) besideHive(queries []string) (row, error) {
	var copying strings.Builder
	copying.WriteString("SET parquet.compression=SNAPPY; CREATE DATABASE copies; USE copies;" + t.data.CreateTables("/copies"))
	for _, table := range t.data.Tables {
		fmt.Fprintf(&copying, "INSERT INTO %s SELECT * FROM default.%[1]s;", table.Name)
	}
	if _, err := t.session.Run(context.Background(), copying.String()); err != nil {
		return row{}, err
	}
	var ours []float64
	for _, query := range queries {
		millis, err := t.timeQuery(query)
		if err != nil {
			return row{}, err
		}
		ours = append(ours, millis)
	}
	theirs, err := t.warmHive(t.data.CreateTables("file://"+t.data.Dir+"/copies"), queries)
	return row{work: "TPC-H queries 1, 3, 5 and 6, geometric mean", unit: "ms", flowd: geometricMean(ours), peer: "Hive", peerFigure: geometricMean(theirs)}, err
}
