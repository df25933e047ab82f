// Package serde reads and writes the files of Hive's tables. Parquet is only recognised: DuckDB decodes it.
package serde

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"flowd/engine/serde/jsonline"
	"flowd/engine/settings"
	"flowd/engine/types"
)

// ErrUnsupported marks a file format, SerDe or codec that only Hive itself can handle.
var ErrUnsupported = errors.New("not supported by the embedded engine")

// Storage describes how a table or partition keeps its rows. Empty class names mean delimited text.
type Storage struct {
	SerDe, InputFormat, OutputFormat string
	// Properties are the SerDe's, overlaid with the table's.
	Properties map[string]string
	// Columns are the declared ones, without partition columns.
	Columns []types.Field
	// ReadURI fetches the file that avro.schema.url names.
	ReadURI func(uri string) ([]byte, error)
	// Zone is the one in which timestamps stored as instants are shown. Nil means UTC.
	Zone *time.Location
	// Settings, if any, supply the few keys that change how files are read.
	Settings *settings.Settings
}

// Format reads and writes the files of one Storage. It is safe for concurrent use.
type Format struct {
	columns   []types.Field
	files     fileFormat // nil for Parquet
	container container
}

// container is a kind of file, whichever SerDe decodes its records.
type container string

const (
	textFile    container = "text"
	orcFile     container = "ORC"
	avroFile    container = "Avro"
	parquetFile container = "Parquet"
)

// containers is keyed by the class name without its package, which varies between Hive's versions and vendors.
var containers = map[string]container{
	"TextInputFormat": textFile, "HiveIgnoreKeyTextOutputFormat": textFile,
	"IgnoreKeyTextOutputFormat": textFile, "TextOutputFormat": textFile,
	"OrcInputFormat": orcFile, "OrcOutputFormat": orcFile,
	"AvroContainerInputFormat": avroFile, "AvroContainerOutputFormat": avroFile,
	"MapredParquetInputFormat": parquetFile, "MapredParquetOutputFormat": parquetFile,
	"DeprecatedParquetInputFormat": parquetFile, "DeprecatedParquetOutputFormat": parquetFile,
}

type serDe struct {
	container container
	build     func(Storage) (*Format, error)
}

const (
	lazySimple   = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
	contribRegex = "org.apache.hadoop.hive.contrib.serde2.RegexSerDe"
)

var serDes = map[string]serDe{
	lazySimple:   {textFile, newDelimited},
	contribRegex: {textFile, newRegex},

	"org.apache.hadoop.hive.serde2.RegexSerDe": {textFile, newRegex},

	"org.apache.hadoop.hive.serde2.MultiDelimitSerDe":         {textFile, newMultiDelimited},
	"org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe": {textFile, newMultiDelimited},
	"org.apache.hadoop.hive.serde2.OpenCSVSerde":              {textFile, newOpenCSV},
	"com.bizo.hive.serde.csv.CSVSerde":                        {textFile, newOpenCSV},
	"org.apache.hive.hcatalog.data.JsonSerDe":                 {textFile, newJSON(jsonline.Hive)},
	"org.apache.hcatalog.data.JsonSerDe":                      {textFile, newJSON(jsonline.Hive)},
	"org.apache.hadoop.hive.serde2.JsonSerDe":                 {textFile, newJSON(jsonline.Hive)},
	"org.openx.data.jsonserde.JsonSerDe":                      {textFile, newJSON(jsonline.OpenX)},

	"org.apache.hadoop.hive.ql.io.orc.OrcSerde":                   {orcFile, newORC},
	"org.apache.hadoop.hive.serde2.avro.AvroSerDe":                {avroFile, newAvro},
	"org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe": {parquetFile, newParquet},
	"parquet.hive.serde.ParquetHiveSerDe":                         {parquetFile, newParquet},
}

// New checks a storage description. What the engine cannot read gives ErrUnsupported.
func New(storage Storage) (*Format, error) {
	if storage.SerDe == "" {
		storage.SerDe = lazySimple
	}
	if storage.Zone == nil {
		storage.Zone = time.UTC
	}
	chosen, known := serDes[storage.SerDe]
	for _, class := range []string{storage.InputFormat, storage.OutputFormat} {
		if class == "" {
			continue
		}
		name := strings.TrimPrefix(path.Ext("."+class), ".")
		switch kind, ok := containers[name]; {
		case !ok:
			return nil, unsupported("the file format %s", describeFormat(name, class))
		case known && kind != chosen.container:
			return nil, fmt.Errorf("the SerDe %s needs %s files, but the table's format is %s: add the matching STORED AS",
				storage.SerDe, chosen.container, class)
		}
	}
	if !known {
		return nil, unsupported("the SerDe %s", storage.SerDe)
	}
	format, err := chosen.build(storage)
	if err == nil {
		format.container = chosen.container
	}
	return format, err
}

// option looks a key up in the table's properties, then in the session's settings.
func (s Storage) option(key string) string {
	text, set := s.Properties[key]
	if !set && s.Settings != nil {
		text, _ = s.Settings.Get(key)
	}
	return text
}

func (s Storage) with(conf *settings.Settings) Storage {
	s.Settings = conf
	return s
}

func describeFormat(name, class string) string {
	for _, familiar := range []string{"RCFile", "SequenceFile"} {
		if strings.Contains(name, familiar) {
			return familiar
		}
	}
	return class
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%s is %w", fmt.Sprintf(format, args...), ErrUnsupported)
}

func newParquet(storage Storage) (*Format, error) { return &Format{columns: storage.Columns}, nil }

// IsParquet reports whether the files are Parquet, for which only Columns may be called.
func (f *Format) IsParquet() bool { return f.files == nil }

// NamesColumns reports whether the files hold the names of their columns.
func (f *Format) NamesColumns() bool { return f.container != textFile }

// Columns are the table's effective columns: the declared ones, unless the SerDe decides them.
// An Avro schema replaces them, and OpenCSV makes every one a string.
func (f *Format) Columns() []types.Field { return f.columns }
