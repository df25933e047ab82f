package ddl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"flowd/engine/catalog"
	"flowd/engine/diag"
	"flowd/engine/serde"
	"flowd/engine/syntax"
)

const (
	lazySimpleSerDe = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
	ioPackage       = "org.apache.hadoop.hive.ql.io."
	textInput       = "org.apache.hadoop.mapred.TextInputFormat"
	textOutput      = ioPackage + "HiveIgnoreKeyTextOutputFormat"
	orcSerDe        = ioPackage + "orc.OrcSerde"
)

// Hive 2 knows the delimiter of collections only under a misspelt key.
const (
	collectionKey         = "collection.delim"
	misspeltCollectionKey = "colelction.delim"
)

// fileFormats are the names that STORED AS takes. One without a SerDe keeps the table's.
var fileFormats = map[string]catalog.Storage{
	"textfile": {InputFormat: textInput, OutputFormat: textOutput},
	"jsonfile": {SerDe: "org.apache.hadoop.hive.serde2.JsonSerDe", InputFormat: textInput, OutputFormat: textOutput},
	"orc":      {SerDe: orcSerDe, InputFormat: ioPackage + "orc.OrcInputFormat", OutputFormat: ioPackage + "orc.OrcOutputFormat"},
	"parquet": {
		SerDe:       ioPackage + "parquet.serde.ParquetHiveSerDe",
		InputFormat: ioPackage + "parquet.MapredParquetInputFormat", OutputFormat: ioPackage + "parquet.MapredParquetOutputFormat",
	},
	"avro": {
		SerDe:       "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
		InputFormat: ioPackage + "avro.AvroContainerInputFormat", OutputFormat: ioPackage + "avro.AvroContainerOutputFormat",
	},
	"sequencefile": {InputFormat: "org.apache.hadoop.mapred.SequenceFileInputFormat", OutputFormat: ioPackage + "HiveSequenceFileOutputFormat"},
	"rcfile": {
		SerDe:       "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
		InputFormat: ioPackage + "RCFileInputFormat", OutputFormat: ioPackage + "RCFileOutputFormat",
	},
}

// DirectoryStorage describes the files of INSERT OVERWRITE DIRECTORY, which are text unless it says otherwise.
func (Executor) DirectoryStorage(clauses syntax.Storage) (catalog.Storage, error) {
	return storageOf(clauses, fileFormats["textfile"])
}

// storageOf applies ROW FORMAT and STORED AS to the storage that holds without them.
func storageOf(clauses syntax.Storage, base catalog.Storage) (catalog.Storage, error) {
	storage := base
	if clauses.FileFormat != nil {
		var err error
		if storage, err = classesOf(clauses.FileFormat); err != nil {
			return storage, err
		}
	}
	storage.SerDeProperties = map[string]string{"serialization.format": "1"}
	maps.Copy(storage.SerDeProperties, base.SerDeProperties)
	if row := clauses.RowFormat; row != nil {
		storage.SerDe = cmp.Or(row.SerDe, storage.SerDe)
		storage.SerDeProperties = withProperties(storage.SerDeProperties, row.Properties)
		if items, set := storage.SerDeProperties[collectionKey]; set && row.SerDe == "" {
			storage.SerDeProperties[misspeltCollectionKey] = items
			delete(storage.SerDeProperties, collectionKey)
		}
		if end, set := storage.SerDeProperties["line.delim"]; set && row.SerDe == "" && end != "\n" && end != "10" {
			return storage, diag.Errorf(row.Position(), 0, `LINES TERMINATED BY only supports newline '\n' right now`)
		}
	}
	storage.SerDe = cmp.Or(storage.SerDe, lazySimpleSerDe)
	return storage, nil
}

func classesOf(format *syntax.FileFormat) (catalog.Storage, error) {
	if format.Name == "" {
		return catalog.Storage{SerDe: format.SerDe, InputFormat: format.InputFormat, OutputFormat: format.OutputFormat}, nil
	}
	name := strings.ToLower(format.Name)
	if name == "orcfile" || name == "parquetfile" || name == "avrofile" {
		name = strings.TrimSuffix(name, "file")
	}
	storage, known := fileFormats[name]
	if !known {
		return storage, diag.Errorf(format.Position(), 0, "Unrecognized file format in STORED AS clause: '%s'", strings.ToUpper(name))
	}
	return storage, nil
}

// Format gives the reader and writer of the files of a table (&t.Layout) or of one of its partitions.
func (e Executor) Format(t *catalog.Table, layout *catalog.Layout) (*serde.Format, error) {
	return serde.New(serde.Storage{
		SerDe: layout.Storage.SerDe, InputFormat: layout.Storage.InputFormat, OutputFormat: layout.Storage.OutputFormat,
		Properties: t.FormatProperties(layout.Storage), Columns: catalog.Fields(layout.Columns), Zone: e.TimeZone(), Settings: e.Settings,
		ReadURI: func(uri string) ([]byte, error) {
			p, err := e.Warehouse.FS().Resolve(uri)
			if err != nil {
				return nil, err
			}
			return p.ReadFile()
		},
	})
}

// effectiveColumns checks a layout's format and returns the columns as its SerDe sees them.
func (e Executor) effectiveColumns(at syntax.Node, t *catalog.Table, layout *catalog.Layout) ([]catalog.Column, error) {
	if t.Kind == catalog.View {
		return layout.Columns, nil
	}
	format, err := e.Format(t, layout)
	if err != nil {
		return nil, diag.Errorf(at.Position(), 0, "Table %s: %v", t.FullName(), err).Because(err)
	}
	comments := map[string]string{}
	for _, column := range layout.Columns {
		if column.Comment != "" {
			comments[column.Name] = column.Comment
		}
	}
	columns := make([]catalog.Column, len(format.Columns()))
	for i, field := range format.Columns() {
		columns[i] = catalog.Column{Name: field.Name, Type: field.Type, Comment: comments[field.Name]}
	}
	return columns, nil
}

// shownColumns gives columns the comment that Hive shows for those of the SerDes that know no comments.
func shownColumns(layout *catalog.Layout) []catalog.Column {
	class := layout.Storage.SerDe
	if !strings.HasSuffix(class, ".OpenCSVSerde") && !strings.HasSuffix(class, ".JsonSerDe") {
		return layout.Columns
	}
	columns := slices.Clone(layout.Columns)
	for i := range columns {
		columns[i].Comment = fromDeserializer
	}
	return columns
}

const fromDeserializer = "from deserializer"

// shapesFiles holds for the table properties that belong to the SerDe, which CREATE TABLE LIKE copies.
func shapesFiles(key string) bool {
	return strings.HasSuffix(key, ".delim") || slices.ContainsFunc([]string{
		"avro.schema.", "serialization.", "input.regex", "timestamp.formats", "separatorChar", "quoteChar", "escapeChar",
		"parquet.compression", "orc.",
	}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
