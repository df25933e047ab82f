package sqoop

import (
	"errors"
	"strings"
	"testing"

	"flowd/workflow/scheduler"
)

const allPets = "SELECT * FROM pets ORDER BY id"

func TestExportModes(t *testing.T) {
	onBoth(t, pets, func(s *site) {
		s.write("new/000000_0", "\uFEFF4\x01\\N\x01\\N\r\n \r\n 5 \x01\x01 ")
		s.write("new/_SUCCESS", "no rows")
		ended := s.run(`export DB --table pets --export-dir /new --input-fields-terminated-by '\001' ` +
			`--input-null-string '\\N' --input-null-non-string '\\N' -m 10 --batch`)
		s.equal(ended.outputs["rows"]+s.sql("SELECT * FROM pets WHERE id > 3 ORDER BY id"), "24\tNULL\tNULL\n5\t\tNULL")

		s.write("days/1/a", "first,1\n\"x,\"\"y\"\"\",1\n")
		s.write("days/2/b", "Nine,9\n")
		const update = `export DB --table pets --columns name,id --update-key ID --input-optionally-enclosed-by '"' --export-dir /days`
		s.fails(update, "/days/1 is a folder")
		s.fails(update+"/* --validate", "the source has 3 rows and the target took 2")
		s.contains(s.run(update+"/*").log, "1 of them changed no row")
		s.equal(s.sql("SELECT * FROM pets WHERE id IN (1, 9)"), "1\tx,\"y\"\t12.50")
		s.run(update + "/* --update-mode allowinsert")
		s.equal(s.sql("SELECT * FROM pets WHERE id IN (1, 9) ORDER BY id"), "1\tx,\"y\"\t12.50\n9\tNine\tNULL")
	})
}

func TestFailedExportChangesNothing(t *testing.T) {
	onBoth(t, pets, func(s *site) {
		before := s.sql(allPets)
		s.write("in/a", "7,good,1\n")
		for text, message := range map[string]string{
			"8,x,1\n1,again,1\n":                    "/in/b: the database refused the rows",
			"8,x,1\n9,a,b,1\n":                      "/in/b:2: Can't parse input data: the record has 4 fields",
			"8\tx\t1\n":                             "/in/b:1: Can't parse input data: the record has 1 fields for 3 columns",
			"8.5,x,1\n":                             "8.5",
			"8,x,heavy\n":                           "heavy",
			"8," + strings.Repeat("x", 41) + ",1\n": "too long",
			"SEQ\x06":                               "SEQ files are not supported",
		} {
			s.write("in/b", text)
			if err := s.fails("export DB --table pets --export-dir /in", message).err; errors.Is(err, scheduler.ErrOutcomeUnknown) {
				s.Error(err)
			}
			s.equal(s.sql(allPets), before)
		}
		s.fails("export DB --table pets --export-dir /nowhere", "Input path does not exist")
	})
}

func TestExportOfHiveTables(t *testing.T) {
	onBoth(t, "CREATE TABLE sales (id INT, amount DECIMAL(20, 2), day DATE, sold TIMESTAMP(3) NULL, origin CHAR(4) DEFAULT 'hive')", func(s *site) {
		for _, format := range []string{"AVRO", "PARQUET"} {
			s.hive("CREATE TABLE " + format + "s STORED AS " + format + " LOCATION '/" + format + `' AS SELECT 1 AS id,
				CAST('2024-01-02 03:04:05.678' AS TIMESTAMP) AS sold, 123456789012345678.91BD AS amount, DATE '2024-02-29' AS day`)
			s.run("export DB --table sales --export-dir /" + format)
		}
		const row = "1\t123456789012345678.91\t2024-02-29\t2024-01-02 03:04:05.678\thive"
		s.equal(s.sql("SELECT * FROM sales"), row+"\n"+row)
		s.write("dates", "1,1,01/02/2024\n")
		s.fails("export DB --table sales --export-dir /dates --columns id,amount,day", `/dates:1: column day: "01/02/2024" is not a valid Date`)
		s.sql("ALTER TABLE sales DROP COLUMN day")
		s.fails("export DB --table sales --export-dir /AVRO", "Cannot find field day")
	})
}

func TestFailureWithoutTransactionsIsUnknown(t *testing.T) {
	s := withDatabase(t, mariaDB, "CREATE TABLE t (id INT PRIMARY KEY) ENGINE=MyISAM")
	s.write("in", "1\n1\n")
	if err := s.fails("export DB --table t --export-dir /in", "Duplicate entry").err; !errors.Is(err, scheduler.ErrOutcomeUnknown) {
		t.Error(err)
	}
}

func TestEval(t *testing.T) {
	onBoth(t, pets, func(s *site) {
		s.contains(s.run("eval DB -e 'DELETE FROM pets WHERE id > 1'").log, "2 row(s) updated.")
		rule := strings.Repeat("-", 47) + "\n"
		s.equal(s.run("eval DB -e 'SELECT id, name FROM pets'").log,
			rule+"| id                   | name                 |\n"+rule+"| 1                    | Rex                  |\n"+rule)
	})
}
