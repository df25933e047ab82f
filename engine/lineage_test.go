package engine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flowd/internal/lineage"
)

func spellAccesses(record *Record) string {
	var lines []string
	for _, access := range append(record.Reads, record.Writes...) {
		var parts []string
		for _, region := range access.Parts() {
			parts = append(parts, region.String())
		}
		line := fmt.Sprintf("%s %s [%s] %d", access.Mode, strings.TrimPrefix(access.Table, "default."), strings.Join(parts, " "), access.Count)
		if access.Filter != nil {
			line += " if " + access.Filter.Text
		}
		if access.Last != "" {
			line += " up to " + access.Last
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestRecordsTellWhatWasReadAndWritten(t *testing.T) {
	f := newFixture(t)
	file := filepath.Join(f.config.FS.WorkDir, "rows.txt")
	must(t, os.WriteFile(file, []byte("1\n"), 0o600))
	f.prints(`CREATE TABLE raw (n INT) PARTITIONED BY (dt STRING, hr INT); CREATE TABLE out (n INT) PARTITIONED BY (dt STRING);
		INSERT INTO raw PARTITION (dt='2024-01-01', hr=9) VALUES (1); INSERT INTO raw PARTITION (dt='2024-01-01', hr=10) VALUES (2);
		CREATE VIEW inner_view AS SELECT * FROM raw; CREATE VIEW outer_view AS SELECT n, dt FROM inner_view WHERE hr < 10`, "")
	for _, c := range []struct{ script, want string }{
		{"SELECT * FROM raw", "read raw [] 2 up to dt=2024-01-01/hr=10"},
		{"SELECT * FROM raw WHERE dt = '2024-01-02' AND n > 0", "read raw [dt=2024-01-02] 0"},
		{"SELECT count(*) FROM raw WHERE '2024-01-01' <= dt AND dt < '2024-01-08' AND hr IN (9, 11)",
			"read raw [2024-01-01<=dt<2024-01-08/hr=9 2024-01-01<=dt<2024-01-08/hr=11] 1"},
		{"SELECT * FROM raw WHERE dt = 'a' AND hr > 3 OR dt BETWEEN 'b' AND 'c'", "read raw [dt=a/3<hr b<=dt<=c] 0"},
		{"SELECT * FROM raw WHERE dt = 20240101", "read raw [dt=20240101] 0"},
		{"SELECT * FROM raw WHERE dt = 'a' AND dt = 'b'", "read raw [] 0"},
		{"SELECT * FROM raw WHERE hr = 9 AND year(dt) = 2024", "read raw [hr=9] 1 if (year(`dt`) = 2024)"},
		{"SELECT * FROM outer_view WHERE dt = '2024-01-01'", "read outer_view [] 0; read inner_view [] 0; read raw [dt=2024-01-01/hr<10] 1"},
		{"EXPLAIN SELECT * FROM raw", ""},
		{"INSERT OVERWRITE TABLE out PARTITION (dt='a/b') SELECT n FROM raw WHERE dt = 'none'", "read raw [dt=none] 0; overwrite out [dt=a/b] 1"},
		{"SET hive.exec.dynamic.partition.mode=nonstrict; INSERT INTO out PARTITION (dt) VALUES (1, 'x'), (2, 'y')", "append out [dt=x dt=y] 2"},
		{"INSERT OVERWRITE TABLE out PARTITION (dt='x') IF NOT EXISTS SELECT 1", ""},
		{"LOAD DATA LOCAL INPATH 'rows.txt' OVERWRITE INTO TABLE out PARTITION (dt='l')", "overwrite out [dt=l] 1"},
		{"ALTER TABLE out ADD IF NOT EXISTS PARTITION (dt='l') PARTITION (dt='m')", "attach out [dt=m] 1"},
		{"ALTER TABLE out PARTITION (dt='m') RENAME TO PARTITION (dt='n')", "read out [dt=m] 1; delete out [dt=m] 1; overwrite out [dt=n] 1"},
		{"ALTER TABLE out DROP PARTITION (dt >= 'x')", "delete out [dt=x dt=y] 2"},
		{"ALTER TABLE out DROP IF EXISTS PARTITION (dt > 'x')", ""},
		{"ALTER TABLE out DROP IF EXISTS PARTITION (dt = 'x')", "delete out [dt=x] 1"},
		{"TRUNCATE TABLE out PARTITION (dt='n')", "delete out [dt=n] 1"},
		{"CREATE TEMPORARY TABLE tmp AS SELECT 1 AS n; CREATE TABLE made AS SELECT * FROM tmp", "define made [] 0; overwrite made [] 0"},
		{"ALTER TABLE made RENAME TO kept", "read made [] 0; overwrite kept [] 0; delete made [] 0"},
		{"CREATE TABLE empty (n INT)", "create empty [] 0; define empty [] 0"},
		{"DROP TABLE kept", "delete kept [] 0"},
	} {
		got := f.run(c.script)
		must(t, got.err)
		if spelled := spellAccesses(got.last()); spelled != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.script, spelled, c.want)
		}
	}
}

// What a record says that a read asked for must be what the same read finds once the partitions are there.
func TestRecordedRequestsPredictLaterReads(t *testing.T) {
	f := newFixture(t)
	conditions := []string{
		"dt >= date_sub('2024-01-10', 7) AND dt <= CAST('2024-01-10' AS DATE)", "dt > '2024-01-03' AND hr <= 9", "hr = '03'", "hr > 3.5",
		"dt <> '2024-01-03'", "dt NOT IN ('2024-01-03', '2024-01-10')", "dt LIKE '2024-01-1%'", "dt RLIKE '\\\\d{4}-02-..$'",
		"concat(dt, ';', hr) = '2024-01-03;3'", "year(dt) = 2024 AND month(dt) = 2", "datediff('2024-01-10', dt) BETWEEN 0 AND 7",
		"CASE WHEN hr < 5 THEN dt ELSE 'x' END = '2024-01-03'", "hr % 2 = 0 OR dt = '2024-01-10'", "dt IS NOT NULL AND -hr < -3",
		"to_date(dt) = '2024-01-03'", "CAST(regexp_replace(dt, '-', '') AS BIGINT) > 20240110", "if(hr > 3, 1, 0) = 1",
		"CASE hr WHEN 3 THEN 1 END = 1", "substr(dt, 1, 7) = '2024-02'",
	}
	f.prints("CREATE TABLE t (n INT) PARTITIONED BY (dt STRING, hr INT)", "")
	read := func(condition string) lineage.Access {
		return f.prints("SELECT * FROM t WHERE "+condition, "").last().Reads[0]
	}
	asked := map[string]lineage.Access{}
	for _, condition := range conditions {
		asked[condition] = read(condition)
	}
	var names []string
	for _, day := range []string{"2024-01-02", "2024-01-03", "2024-01-10", "2024-01-11", "2024-02-01"} {
		for _, hour := range []string{"10", "3", "9"} {
			f.prints(fmt.Sprintf("ALTER TABLE t ADD PARTITION (dt='%s', hr=%s)", day, hour), "")
			names = append(names, "dt="+day+"/hr="+hour)
		}
	}
	session, err := f.engine.NewSession(t.Context(), f.config)
	must(t, err)
	defer session.Close()
	for condition, access := range asked {
		var predicted []string
		for _, name := range names {
			partition, in := lineage.ParsePartition(name), false
			for _, region := range access.Regions {
				in = in || region.Overlaps(partition)
			}
			if in && (access.Filter == nil || session.Admits(t.Context(), access.Filter, partition)) {
				predicted = append(predicted, name)
			}
		}
		if got, want := fmt.Sprint(predicted), fmt.Sprint(read(condition).Partitions); got != want || len(predicted) == 0 {
			t.Errorf("%s (%+v)\npredicts %s\nbut read %s", condition, access.Filter, got, want)
		}
	}
}

func TestTheRecordOfALargeScanStaysSmall(t *testing.T) {
	f := newFixture(t)
	var add strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&add, " PARTITION (k='%04d')", i)
	}
	added := f.prints("CREATE TABLE t (n INT) PARTITIONED BY (k STRING); ALTER TABLE t ADD"+add.String(), "").last().Writes
	read := f.prints("SELECT count(*) FROM t", "0\n").last().Reads
	for limit, accesses := range map[int][]lineage.Access{10_000: added, 500: read} {
		if text, _ := json.Marshal(accesses); len(text) > limit || accesses[0].Count != 1500 {
			t.Errorf("%d bytes for %d partitions", len(text), accesses[0].Count)
		}
	}
}
