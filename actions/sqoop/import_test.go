package sqoop

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"flowd/internal/config"
	"flowd/internal/testdb"
	"flowd/workflow"
)

// roundTrip imports the table "all" in each format, and exports it to a copy that must then be equal.
func (s *site) roundTrip(selectAll string) {
	for i, format := range []string{
		`--escaped-by '\'`, `--enclosed-by '"' --escaped-by '\' -z`, "--mysql-delimiters --compression-codec snappy",
		"--as-avrodatafile", "--as-avrodatafile -z", "--as-parquetfile",
	} {
		s.run(fmt.Sprintf("import DB --table every --target-dir /%d %s", i, format))
		s.sql("DELETE FROM twin")
		delimiters, _, _ := strings.Cut(format, " -z")
		if delimiters, _, _ = strings.Cut(delimiters, " --compression"); strings.Contains(format, "--as-") {
			delimiters = ""
		}
		s.run(fmt.Sprintf("export DB --table twin --export-dir /%d --validate %s", i, delimiters))
		s.equal(format+s.sql(selectAll+" FROM twin ORDER BY 1"), format+s.sql(selectAll+" FROM every ORDER BY 1"))
	}
}

func TestPostgresTypes(t *testing.T) {
	s := withDatabase(t, postgres, `CREATE TABLE every (id bigint, s smallint, b boolean, f real, d float8, n numeric, day date, t time,
			ts timestamp, tz timestamptz, raw bytea, "Odd ""name" text, u uuid, a int[], one bit);
		CREATE TABLE twin (LIKE every);
		INSERT INTO every VALUES (9007199254740993, -3, true, 1.1, 1e10, 0.00000010, '2024-02-29', '01:02:03', '2024-01-02 03:04:05',
			'2024-01-02 03:04:05.120+00', '\x00ff0a', E'é"\'\\\t', '00000000-0000-0000-0000-000000000001', '{1}', '1');
		INSERT INTO every (id, d, raw, "Odd ""name") VALUES (1, 'NaN', '', E'a,b\nc'), (2, 3, NULL, '')`)
	s.run("import DB --table every --where 'id > 2'")
	s.equal(s.read("user/ann/every/part-m-00000"), "9007199254740993,-3,true,1.1,1.0E10,0.00000010,2024-02-29,01:02:03,"+
		"2024-01-02 03:04:05.0,2024-01-02 12:04:05.12,00 ff 0a,é\"'\\\t,00000000-0000-0000-0000-000000000001,{1},true\n")
	s.roundTrip("SELECT *")
	s.equal(s.hive(`CREATE EXTERNAL TABLE a (id BIGINT, n STRING, day BIGINT, tz BIGINT, odd_name STRING) STORED AS AVRO LOCATION '/3';
		CREATE EXTERNAL TABLE p (id BIGINT, n STRING, day BIGINT, tz BIGINT, odd_name STRING) STORED AS PARQUET LOCATION '/5';
		SELECT n, day, tz, length(odd_name) FROM a WHERE id > 2; SELECT n, day, tz, length(odd_name) FROM p WHERE id > 2`),
		"0.00000010\t1709132400000\t1704164645120\t5\n0.00000010\t1709132400000\t1704164645120\t5")
}

func TestMySQLTypes(t *testing.T) {
	s := withDatabase(t, mariaDB, "CREATE TABLE every (id BIGINT UNSIGNED, b TINYINT(1), one BIT, i INT UNSIGNED, f FLOAT, d DOUBLE, "+
		"n DECIMAL(8,3), y YEAR, day DATE, t TIME, ts DATETIME(3), raw BLOB, `odd``name?` TEXT, e ENUM('x')); CREATE TABLE twin LIKE every;"+
		`INSERT INTO every VALUES (18446744073709551615, 1, 0, 4294967295, 1.1, 0.0001, 1.5, 2024, '2024-02-29', '01:02:03',
			'2024-01-02 03:04:05.120', x'00ff0a', '🐕''\\', 'x');`+
		"INSERT INTO every (id, `odd``name?`) VALUES (1, 'a,b\nc'), (2, '');"+
		`CREATE TABLE lax (day DATE, b TINYINT(1), bits BIT(4)); SET sql_mode = ''; INSERT INTO lax VALUES ('0000-00-00', 5, 9)`)
	s.run("import DB --table every --where 'id > 2'")
	s.equal(s.read("user/ann/every/part-m-00000"),
		"18446744073709551615,true,false,4294967295,1.1,1.0E-4,1.500,2024-01-01,2024-02-29,01:02:03,2024-01-02 03:04:05.12,00 ff 0a,🐕'\\,x\n")
	s.roundTrip("SELECT *")
	s.fails("import DB --table lax", "column bits", "--map-column-java")
	s.run("import DB --table lax --map-column-java b=Integer,bits=Long")
	s.equal(s.read("user/ann/lax/part-m-00000"), "null,5,9\n")
	s.run("import DB --connect URL?tinyInt1isBit=false&useSSL=false --table lax --columns b --delete-target-dir")
	s.equal(s.read("user/ann/lax/part-m-00000"), "5\n")
}

func TestImportOptions(t *testing.T) {
	onBoth(t, pets+`; INSERT INTO pets VALUES (4, 'a,"b"`+"\n"+`c', 1)`, func(s *site) {
		for options, want := range map[string]string{
			"--table pets --where 'id < 4' -m 4 --split-by id --direct --fetch-size 5 --validate --verbose":      petsText,
			`--table pets --where 'id = 2' --null-string '\\N' --null-non-string '' --fields-terminated-by '\t'`: "2\t\\N\t\n",
			`--table pets --columns 'NAME, id' --where 'id > 2' --optionally-enclosed-by '\"' --escaped-by '\\'`: ",3\n\"a,\\\"b\\\"\nc\",4\n",
			`--table pets --where id<3 --enclosed-by '"' --fields-terminated-by þ --lines-terminated-by '\0x3b'`: `"1"þ"Rex"þ"12.50";"2"þ"null"þ"null";`,
			`--table pets --where id=4 --hive-delims-replacement _ --fields-terminated-by '\001'`:                "4\x01a,\"b\"_c\x011.00\n",
			"--table pets --where id=1 --map-column-java id=Double,weight=Integer":                               "1.0,Rex,12\n",
			"--query 'SELECT count(*), max(id) FROM pets WHERE $CONDITIONS;' --validate":                         "4,4\n",
			"--table pets --where 'id > 9 -- none'":                                                              "",
		} {
			ended := s.run("import DB --target-dir /out --delete-target-dir " + options)
			s.equal(s.read("out/part-m-00000")+s.names("out")+s.names(""), want+"_SUCCESS part-m-00000out")
			if strings.Contains(ended.log, "WARNING") {
				s.Errorf("%s: %s", options, ended.log)
			}
		}
		s.contains(s.run("import DB --table pets --warehouse-dir /w").log, "WARNING: 1 values hold a delimiter", "Retrieved 4 records")
		s.fails("import DB --table pets --warehouse-dir /w", "Output directory /w/pets already exists")
		s.run("import DB --table pets --warehouse-dir /w --append -z")
		s.equal(s.names("w/pets"), "_SUCCESS part-m-00000 part-m-00001.gz")
	})
}

func TestFailedImportLeavesTheTarget(t *testing.T) {
	onBoth(t, pets, func(s *site) {
		s.write("out/part-m-00000", "old")
		for options, message := range map[string]string{
			"--table pets --map-column-java name=Integer":                  `column name: "Rex" is not a valid Integer`,
			"--table pets --map-column-java name=Integer --as-parquetfile": `column name: "Rex" is not a valid Integer`,
			"--table 'pets; DROP TABLE pets'":                              "exist",
			"--table pets --columns age":                                   "No column by the name age",
			"--table pets --password wrong":                                testdb.User,
			"--table pets --connect URL?frobnicate=1":                      "frobnicate is not supported",
			"--table pets --compression-codec lzo":                         "lzo",
			"--table pets --target-dir /":                                  "refusing to replace",
		} {
			s.fails("import DB --target-dir /out --delete-target-dir "+options, "workflow.xml:3", message)
			s.equal(s.read("out/part-m-00000")+s.names(""), "oldout")
		}
		s.equal(s.sql("SELECT count(*) FROM pets"), "3")
	})
}

func TestManyBatches(t *testing.T) {
	onBoth(t, `CREATE TABLE twin (n INT PRIMARY KEY, s TEXT); CREATE TABLE digits (d INT);
		INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
		CREATE TABLE many AS SELECT a.d * 1000 + b.d * 100 + c.d * 10 + e.d AS n, md5(concat(a.d, e.d)) AS s
		FROM digits a, digits b, digits c, digits e`, func(s *site) {
		for _, format := range []string{"textfile", "avrodatafile", "parquetfile"} {
			s.equal(s.run("import DB --table many --delete-target-dir --as-" + format).outputs["rows"], "10000")
			s.sql("DELETE FROM twin WHERE n > 10")
			s.run("export DB --table twin --export-dir many --update-key n --update-mode allowinsert")
			s.equal(s.sql("SELECT count(*) FROM twin NATURAL JOIN many"), "10000")
		}
	})
}

func TestHiveImport(t *testing.T) {
	onBoth(t, pets, func(s *site) {
		const nulls = ` --null-string '\\N' --null-non-string '\\N'`
		s.run("import DB --table pets --hive-import" + nulls)
		s.run("import DB --table pets --hive-import --where id=1" + nulls)
		s.equal(s.hive("SELECT * FROM pets ORDER BY id; CREATE DATABASE zoo"), "1\tRex\t12.5\n1\tRex\t12.5\n2\tNULL\tNULL\n3\t\t0.1")
		s.fails("import DB --table pets --hive-import --create-hive-table", "already exists")
		s.run("import DB --table pets --hive-import --hive-overwrite --where id=3")
		s.equal(s.hive("SELECT id FROM pets"), "3")

		const daily = "import DB --table pets --hive-import --hive-table zoo.daily --hive-overwrite --hive-partition-key day " +
			"--map-column-hive weight=DECIMAL(5,2) --fields-terminated-by ';' "
		s.run(daily + `--hive-partition-value "it's"`)
		s.run(daily + "--hive-partition-value mon")
		s.run(daily + "--hive-partition-value mon --where id=3")
		s.equal(s.hive("SELECT day, sum(weight) FROM zoo.daily GROUP BY day ORDER BY day"), "it's\t12.60\nmon\t0.10")

		s.run("import -Dsqoop.parquet.logical_types.decimal.enable=true DB --table pets --hive-import --hive-database zoo --as-parquetfile")
		s.equal(s.hive("SELECT sum(weight), count(name) FROM zoo.pets"), "12.60\t2")
		s.equal(s.names("user/ann"), "")
	})
}

func TestPasswordsAndOptionsFiles(t *testing.T) {
	s := withDatabase(t, postgres, pets)
	keystore, err := os.ReadFile("../../internal/java/keystore/testdata/hadoop.jceks")
	s.check(err)
	s.write("user/ann/db.jceks", string(keystore))
	s.write("user/ann/password", "\uFEFF"+testdb.Password+"\r\n")
	s.settings.Sqoop.Passwords = []config.Alias{{Alias: "own", Password: config.Secret{File: config.File(s.local("user/ann/password"))}}}
	const eval = "eval --query 'SELECT name FROM pets' --connect URL --username tester "
	for _, login := range []string{
		"--password-file /user/ann/password", "--password-file password", "--password-file file://" + s.local("user/ann/password"),
		"--password-alias own", "-D " + providerKey + "=jceks://hdfs/user/ann/db.jceks --password-alias shop.password",
		"--connect URL?password=s3cret%26Word",
	} {
		s.contains(s.run(eval+login).log, "| Rex                  |", "| (null)")
	}
	s.fails(eval+"--password-alias other", "--password-alias other", "sqoop.passwords in /conf/flowd.yaml")
	s.fails("eval DB --query 'SELECT 1 FROM \""+testdb.Password+"\"'", `"***" does not exist`)

	s.write("options.txt", "\uFEFF# the tool\r\nimport\r\n\r\n  --query \r\nSELECT id \\\r\n FROM pets WHERE $CONDITIONS\r\n--target-dir\r\n'/o'\r\n")
	attempt := s.attempt("--options-file options.txt DB")
	attempt.Spec.Launcher.Files = workflow.Texts{workflow.Plain("/options.txt")}
	s.check(s.make(s.Context(), attempt).err)
	s.equal(s.read("o/part-m-00000"), "1\n2\n3\n")
}

func TestCommandPastedFromATerminal(t *testing.T) {
	s := withDatabase(t, postgres, pets)
	run := func(more string, configuration ...workflow.Property) error {
		attempt := s.attempt("sqoop import DB --table pets --target-dir /o --delete-target-dir -m 1")
		line := strings.Join(attempt.Spec.Sqoop.Args.Strings(), " ") + more
		attempt.Spec = &workflow.Action{Sqoop: &workflow.Sqoop{Command: workflow.Plain(line)}, Launcher: workflow.Launcher{Configuration: configuration}}
		return s.make(s.Context(), attempt).err
	}
	s.check(run(" \\\n  --fields-terminated-by ','"))
	s.equal(s.read("o/part-m-00000"), petsText)
	s.contains(fmt.Sprint(run(` --where "id > 1"`)), `Unrecognized argument: ">" after --where`, "split at every space", "<arg>", splitterKey)
	s.check(run(` --where "id > 2"`, workflow.Property{Name: workflow.Plain(splitterKey), Value: workflow.Plain("true")}))
	s.equal(s.read("o/part-m-00000"), "3,,0.10\n")
}

func TestRefusedCommands(t *testing.T) {
	s := newSite(t)
	const connect = " --connect jdbc:postgresql://127.0.0.1:1/db "
	for line, message := range map[string]string{
		"import" + connect + "--table t --as-sequencefile":           "--as-sequencefile is not supported",
		"export" + connect + "--table t --hcatalog-table t":          "--hcatalog-table is not supported",
		"import" + connect + "--tabel t":                             "table",
		"import" + connect + "--table t -P":                          "--password-file",
		"import" + connect + "--table":                               "Missing argument for option: --table",
		"import" + connect + "--table t --target-dir ''":             "--target-dir: the value is empty",
		"import" + connect + "--query 'SELECT 1' --target-dir /o":    "$CONDITIONS",
		"import" + connect + "--table t --fields-terminated-by '||'": "give one character",
		"import" + connect + "--table t --password half s3cret&Word": "after the value of --password",
		"import --table t": "--connect is missing",
		"import --connect postgres://tester:s3cret&Word@h/db --table t": "must start with jdbc:",
		"'import --table t'": "several words",
		"job --exec nightly": `no saved job "nightly"`,
		"codegen" + connect:  `no tool "codegen"`,
		"import --connect jdbc:oracle:thin:@//127.0.0.1:1/x --oraoop-foo": "not to oracle, so the step needs an installed sqoop: cannot find sqoop",
	} {
		s.fails(line, message)
	}
}

func TestOtherDatabasesGoToTheInstalledSqoop(t *testing.T) {
	s := newSite(t)
	s.settings.Commands.Sqoop = []string{"/bin/sh", "-c", `printf '[%s]' "$@"; test "$1" != export`, "sqoop"}
	const arguments = " --connect jdbc:db2://127.0.0.1:1/x --where 'a > 1'"
	attempt := s.attempt("sqoop job --create j -- import" + arguments)
	ended := s.make(s.Context(), attempt)
	s.check(ended.err)
	s.equal(ended.log, "[job][--create][j][--][import][--connect][jdbc:db2://127.0.0.1:1/x][--where][a > 1]")
	_, err := s.action.Recover(s.Context(), attempt)
	s.check(err)
	log, err := os.ReadFile(attempt.Log.Path)
	s.check(err)
	s.equal(string(log), ended.log)
	s.equal(s.run("job --exec j").log, "[job][--exec][j]")
	s.fails("export"+arguments, "sqoop ended with exit code 1")
}
