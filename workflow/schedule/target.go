package schedule

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// Target is something whose existence a run awaits: a path or URI with its done-flag, or a partition,
// which is written hcat://server/database/table/key=value;key=value. Equal targets need only one look.
type Target string

const partitionScheme = "hcat://"

// Partition names the partitions of a table that have certain values. They need not cover every key.
type Partition struct {
	Database, Table string
	Values          []KeyValue
}

// KeyValue is the value of one partition key.
type KeyValue struct{ Key, Value string }

// Partition gives the partition that the target names, if it is not a path.
func (t Target) Partition() (Partition, bool) {
	partition, err := ParsePartition(string(t))
	return partition, err == nil
}

// Describe says what the target is, for people.
func (t Target) Describe() string {
	if p, is := t.Partition(); is {
		return fmt.Sprintf("partition %s of %s.%s", p.join("/", "%s=%s"), p.Database, p.Table)
	}
	return string(t)
}

// ParsePartition reads an hcat:// URI. Its server is ignored, since there is one catalog.
func ParsePartition(uri string) (Partition, error) {
	rest, isPartition := strings.CutPrefix(uri, partitionScheme)
	parts := strings.SplitN(strings.TrimSuffix(rest, "/"), "/", 4)
	if !isPartition || len(parts) != 4 || parts[1] == "" || parts[2] == "" {
		return Partition{}, notPartition(uri)
	}
	p := Partition{Database: parts[1], Table: parts[2]}
	for pair := range strings.SplitSeq(strings.TrimSuffix(parts[3], ";"), ";") {
		key, value, _ := strings.Cut(pair, "=")
		if key == "" || value == "" {
			return Partition{}, notPartition(uri)
		}
		unescaped, _ := url.PathUnescape(value) // A lone % stays as it is.
		p.Values = append(p.Values, KeyValue{key, cmp.Or(unescaped, value)})
	}
	return p, nil
}

func notPartition(uri string) error {
	return fmt.Errorf("%q is not a partition of the form hcat://host:port/database/table/key=value;key=value", uri)
}

func (p Partition) target() Target {
	pairs := make([]string, len(p.Values))
	for i, pair := range p.Values {
		pairs[i] = pair.Key + "=" + url.PathEscape(pair.Value)
	}
	return Target(partitionScheme + "/" + p.Database + "/" + p.Table + "/" + strings.Join(pairs, ";"))
}

// join prints each key and its value by a format.
func (p Partition) join(separator, format string) string {
	pairs := make([]string, len(p.Values))
	for i, pair := range p.Values {
		pairs[i] = fmt.Sprintf(format, pair.Key, pair.Value)
	}
	return strings.Join(pairs, separator)
}

// QualifyTable reads table or database.table, and gives the latter in lower case.
func QualifyTable(name string) (string, error) {
	qualified := strings.ToLower(strings.TrimSpace(name))
	if !strings.Contains(qualified, ".") {
		qualified = "default." + qualified
	}
	database, table, _ := strings.Cut(qualified, ".")
	if database == "" || table == "" || strings.ContainsAny(database+table, "./;= ") {
		return "", fmt.Errorf("%q is not the name of a table, such as sales.orders", name)
	}
	return qualified, nil
}
