package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"flowd/internal/service"
)

func newTablesCommand(g *globals) *cobra.Command {
	var paging service.Paging
	var database string
	var partitions, rows bool
	cmd := &cobra.Command{
		Use:     "tables [[DATABASE.]TABLE]",
		Short:   "List the embedded engine's tables, or show one's columns, partitions or first rows",
		Example: "  flowd tables --database shop\n  flowd tables shop.sales\n  flowd tables shop.sales --partitions",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringVar(&database, "database", "", "only the tables of the database `NAME`")
	cmd.Flags().BoolVar(&partitions, "partitions", false, "list the table's partitions")
	cmd.Flags().BoolVar(&rows, "rows", false, "print the table's first rows")
	cmd.MarkFlagsMutuallyExclusive("partitions", "rows")
	addPagingFlags(cmd, &paging)
	return g.lists(cmd, func(cmd *cobra.Command, b backend, args []string) (*listing, error) {
		ctx := cmd.Context()
		if len(args) == 0 {
			if partitions || rows {
				return nil, usagef("--partitions and --rows need a TABLE")
			}
			return listTables(ctx, b, database, paging)
		}
		name := service.TableName{Database: cmp.Or(database, "default"), Name: args[0]}
		if before, after, qualified := strings.Cut(args[0], "."); qualified {
			name = service.TableName{Database: before, Name: after}
		}
		switch {
		case partitions:
			return listPartitions(ctx, b, name, paging)
		case rows:
			result, err := b.SampleRows(ctx, name)
			return &listing{json: result, header: result.Columns, rows: result.Rows}, err
		}
		return listColumns(ctx, b, name)
	})
}

func listTables(ctx context.Context, b backend, database string, paging service.Paging) (*listing, error) {
	page, err := b.Tables(ctx, database, paging)
	list := &listing{json: page, header: []string{"TABLE", "KIND"}, next: page.Next}
	for _, table := range page.Tables {
		list.add(table.Database+"."+table.Name, table.Kind)
	}
	return list, err
}

func listColumns(ctx context.Context, b backend, name service.TableName) (*listing, error) {
	table, err := b.Table(ctx, name)
	list := &listing{json: table, header: []string{"COLUMN", "TYPE", "NOTE"}}
	for _, column := range table.Columns {
		list.add(column.Name, column.Type, column.Comment)
	}
	for _, key := range table.PartitionKeys {
		list.add(key.Name, key.Type, columns("partition key", key.Comment))
	}
	return list, err
}

func listPartitions(ctx context.Context, b backend, name service.TableName, paging service.Paging) (*listing, error) {
	page, err := b.Partitions(ctx, name, paging)
	list := &listing{json: page, header: []string{"PARTITION", "FILES", "SIZE", "CREATED"}, next: page.Next}
	for _, partition := range page.Partitions {
		files, size := "-", "-"
		if partition.Size != nil {
			files, size = strconv.Itoa(partition.Size.Files), humanize.Bytes(uint64(partition.Size.Bytes))
		}
		list.add(partition.Name, files, size, localTime(partition.Created))
	}
	return list, err
}
