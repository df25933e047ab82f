package command

import (
	"errors"
	"strings"

	"flowd/actions/sqoop/records"
)

// Conditions is the place in a free-form query where Sqoop puts its own.
const Conditions = "$CONDITIONS"

// rule is a mistake in a command, and whether this one makes it.
type rule struct {
	broken  bool
	message string
}

// settle fills in the defaults and checks the options against each other.
func (o *Options) settle() error {
	format := records.Format{Field: ",", Record: "\n", NullString: "null", NullOther: "null"}
	if o.Import.Hive.Import {
		format.Field = "\x01"
	}
	o.Output = o.output.apply(format)
	o.Input = o.input.apply(o.Output)
	for _, r := range o.rules() {
		if r.broken {
			return errors.New(r.message)
		}
	}
	return nil
}

func (o *Options) rules() []rule {
	connect := rule{o.Login.URL == "", "Required argument --connect is missing"}
	switch o.Tool {
	case Job:
		return []rule{
			{o.Job.Verb == "", "No job operation specified: give --create, --exec, --list, --show or --delete"},
			{o.Job.Verb == Create && len(o.Job.Line) == 0, "--create needs the job after two dashes: -- import --connect ..."},
		}
	case Eval:
		return []rule{connect, {o.Query == "", "eval needs --query"}}
	case Export:
		return []rule{
			connect,
			{o.Table == "", "Export requires a --table argument"},
			{o.Export.Dir == "", "Export requires an --export-dir argument"},
			{o.Export.AllowInsert && o.Export.UpdateKey == nil, "--update-mode allowinsert needs --update-key"},
		}
	}
	return append([]rule{connect}, o.importRules()...)
}

func (o *Options) importRules() []rule {
	i, h := &o.Import, &o.Import.Hive
	return []rule{
		{o.Table == "" && o.Query == "", "--table or --query is required for import"},
		{o.Table != "" && o.Query != "", "Cannot specify --query and --table together"},
		{o.Query != "" && !strings.Contains(o.Query, Conditions), "Query must contain '" + Conditions + "' in WHERE clause"},
		{o.Query != "" && (o.Columns != nil || i.Where != ""), "--columns and --where go with --table; write them into the --query"},
		{o.Query != "" && i.TargetDir == "" && !h.Import, "Must specify destination with --target-dir"},
		{o.Query != "" && h.Import && h.Table == "", "When importing a query to Hive, you must specify --hive-table"},
		{i.TargetDir != "" && i.WarehouseDir != "", "--target-dir with --warehouse-dir are incompatible options"},
		{i.DeleteTarget && i.Append, "--append and --delete-target-dir can not be used together"},
		{i.DeleteTarget && i.Increment != "", "--delete-target-dir can not be used with incremental imports"},
		{i.Increment != "" && i.CheckColumn == "", "For an incremental import, the check column must be specified with --check-column"},
		{i.Increment == "" && (i.CheckColumn != "" || i.LastValue != ""), "--check-column and --last-value need --incremental"},
		{i.MergeKey != "" && i.Increment != LastModified, "--merge-key needs --incremental lastmodified"},
		{i.MergeKey != "" && h.Import, "--merge-key is not supported with --hive-import; merge into the folder of an external table"},
		{h.Import && i.Layout == Avro, "Hive import is not compatible with importing into AVRO format"},
		{h.Import && (h.PartitionKey == "") != (h.PartitionValue == ""), "--hive-partition-key and --hive-partition-value go together"},
	}
}
