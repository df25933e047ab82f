package command

import (
	"maps"
	"strings"

	"flowd/actions/sqoop/records"
)

// Options is what a command asks for.
type Options struct {
	Tool Tool
	// Properties are those given with -D.
	Properties map[string]string
	Login      Login

	Table, Schema, Query string
	Columns              []string
	// JavaTypes is --map-column-java.
	JavaTypes []Mapping
	Validate  bool
	// Output is the form of the text that is written, and Input that of the text that is read.
	Output, Input records.Format

	Import ImportOptions
	Export ExportOptions
	Job    JobOptions

	output, input formatOptions
}

// Login says how to reach the database.
type Login struct {
	URL, Username                         string
	Password, PasswordFile, PasswordAlias string
}

// Layout is a format of imported files.
type Layout string

// The layouts.
const (
	Text    Layout = ""
	Avro    Layout = "avro"
	Parquet Layout = "parquet"
)

// Increment is a value of --incremental.
type Increment string

// The ways to find new rows.
const (
	AppendRows   Increment = "append"
	LastModified Increment = "lastmodified"
)

// ImportOptions belong to the import tool.
type ImportOptions struct {
	Where, TargetDir, WarehouseDir string
	Append, DeleteTarget           bool
	Layout                         Layout
	Compress                       bool
	Codec                          string
	// HiveDelimiters, if it is set, replaces each \n, \r and \001 in a string.
	HiveDelimiters *string

	Increment                        Increment
	CheckColumn, LastValue, MergeKey string

	Hive HiveOptions
}

// HiveOptions say how an import becomes a table.
type HiveOptions struct {
	Import, Overwrite, MustCreate bool
	Database, Table, ExternalDir  string
	PartitionKey, PartitionValue  string
	Types                         []Mapping
}

// ExportOptions belong to the export tool.
type ExportOptions struct {
	Dir         string
	UpdateKey   []string
	AllowInsert bool
}

// JobOptions belong to the job tool.
type JobOptions struct {
	Verb Verb
	Name string
	// Line is what follows "--": the command to save, or the arguments that override it.
	Line Line
}

// Verb is what to do with saved jobs.
type Verb string

// The verbs.
const (
	Create Verb = "create"
	Exec   Verb = "exec"
	List   Verb = "list"
	Show   Verb = "show"
	Delete Verb = "delete"
)

// Mapping gives a column another type.
type Mapping struct{ Column, Type string }

// Options that change how Sqoop spreads, compiles or logs its work, but not the result.
const (
	idleFlags  = "verbose direct batch relaxed-isolation skip-dist-cache autoreset-to-one-mapper delete-compile-dir throw-on-error"
	idleValues = `driver connection-manager hadoop-home hadoop-mapred-home hive-home jt libjars split-by split-limit
		boundary-query direct-split-size inline-lob-limit outdir bindir class-name package-name mapreduce-job-name
		temporary-rootdir`
)

// table lists the options of the tool.
func (o *Options) table() map[string]option {
	table := map[string]option{"D": {set: o.setProperty}}
	for name := range strings.FieldsSeq(idleFlags) {
		table[name] = flag(new(bool))
	}
	for name := range strings.FieldsSeq(idleValues) {
		table[name] = text(new(string))
	}
	groups := map[Tool][]func() map[string]option{
		Import: {o.loginTable, o.queryTable, o.transferTable, o.importTable},
		Export: {o.loginTable, o.transferTable, o.exportTable},
		Eval:   {o.loginTable, o.queryTable},
		Job:    {o.jobTable},
	}
	for _, group := range groups[o.Tool] {
		maps.Copy(table, group())
	}
	return table
}

func (o *Options) loginTable() map[string]option {
	l := &o.Login
	password := func(into *string) option {
		return option{set: func(value string) error {
			l.Password, l.PasswordFile, l.PasswordAlias = "", "", ""
			*into = value
			return nil
		}}
	}
	return map[string]option{
		"connect": name(&l.URL), "username": text(&l.Username),
		"password": password(&l.Password), "password-file": password(&l.PasswordFile), "password-alias": password(&l.PasswordAlias),
	}
}

func (o *Options) queryTable() map[string]option {
	return map[string]option{"query": name(&o.Query), "e": name(&o.Query)}
}

func (o *Options) transferTable() map[string]option {
	const validation = "org.apache.sqoop.validation."
	table := map[string]option{
		"table": name(&o.Table), "columns": list(&o.Columns), "map-column-java": mappings(&o.JavaTypes),
		"m": number(), "num-mappers": number(), "fetch-size": number(),
		"validate":                  flag(&o.Validate),
		"validator":                 choice(new(string), validation+"RowCountValidator"),
		"validation-threshold":      choice(new(string), validation+"AbsoluteValidationThreshold"),
		"validation-failurehandler": choice(new(string), validation+"AbortOnFailureHandler"),
		"mysql-delimiters":          {flag: true, set: o.output.useMySQLDelimiters},
	}
	o.output.addTo(table, "")
	o.input.addTo(table, "input-")
	return table
}

func (o *Options) importTable() map[string]option {
	i, h := &o.Import, &o.Import.Hive
	replace := func(value string) error { i.HiveDelimiters = &value; return nil }
	return map[string]option{
		"where": text(&i.Where), "target-dir": name(&i.TargetDir), "warehouse-dir": name(&i.WarehouseDir),
		"append": flag(&i.Append), "delete-target-dir": flag(&i.DeleteTarget),
		"as-textfile": constant(&i.Layout, Text), "as-avrodatafile": constant(&i.Layout, Avro), "as-parquetfile": constant(&i.Layout, Parquet),
		"compress": flag(&i.Compress), "z": flag(&i.Compress), "compression-codec": name(&i.Codec),
		"incremental": choice(&i.Increment, AppendRows, LastModified), "check-column": name(&i.CheckColumn),
		"last-value": text(&i.LastValue), "merge-key": name(&i.MergeKey),
		"hive-import": flag(&h.Import), "hive-overwrite": flag(&h.Overwrite), "create-hive-table": flag(&h.MustCreate),
		"hive-database": name(&h.Database), "hive-table": name(&h.Table), "external-table-dir": name(&h.ExternalDir),
		"hive-partition-key": name(&h.PartitionKey), "hive-partition-value": name(&h.PartitionValue),
		"map-column-hive": mappings(&h.Types), "hive-drop-import-delims": {flag: true, set: replace}, "hive-delims-replacement": {set: replace},
	}
}

func (o *Options) exportTable() map[string]option {
	e := &o.Export
	return map[string]option{
		"export-dir": name(&e.Dir), "update-key": list(&e.UpdateKey),
		"update-mode": {set: func(value string) error {
			var mode string
			err := choice(&mode, "updateonly", "allowinsert").set(value)
			e.AllowInsert = mode == "allowinsert"
			return err
		}},
		// One transaction gives what a staging table is for.
		"staging-table": text(new(string)), "clear-staging-table": flag(new(bool)),
	}
}

func (o *Options) jobTable() map[string]option {
	table := map[string]option{
		"list":         constant(&o.Job.Verb, List),
		"meta-connect": text(new(string)), "meta-username": text(new(string)), "meta-password": text(new(string)),
	}
	for _, verb := range []Verb{Create, Exec, Show, Delete} {
		table[string(verb)] = option{set: func(value string) error {
			o.Job.Verb = verb
			return name(&o.Job.Name).set(value)
		}}
	}
	return table
}
