package main

import (
	"context"
	"fmt"
	"os"

	"flowd/bench/tpc"
)

const eventsTable = `CREATE EXTERNAL TABLE events (n INT, text STRING, seen STRING, price DOUBLE, body STRING, url STRING)
	STORED AS PARQUET LOCATION '%s/events';`

const eventsRows = `SET parquet.compression=SNAPPY; INSERT INTO events
	SELECT n, concat('user-', n % 100003, ' Lorem ipsum ', n), from_unixtime(1500000000 + n * 17), n * 0.37D,
		concat('{"id":', n, ',"tags":["a","b"],"geo":{"lat":1.5,"city":"c', n % 977, '"}}'),
		concat('https://shop', n % 97, '.example.com/a/b?x=', n, '&y=2')
	FROM (SELECT a * 2000 + b AS n FROM (SELECT posexplode(split(space(4999), ' ')) AS (a, x)) high
		LATERAL VIEW posexplode(split(space(1999), ' ')) low AS b, y) numbers`

var timedCalls = []string{
	`upper(text)`, `substr(text, 3, 8)`, `lpad(n, 10, '0')`, `concat_ws('-', text, seen)`, `split(text, ' ')[1]`, `md5(text)`,
	`regexp_replace(text, '[0-9]+', '#')`, `regexp_replace(text, '(\\w+)-(\\d+)', '$2:$1')`, `regexp_extract(text, '-(\\d+) ', 1)`,
	`get_json_object(body, '$.geo.city')`, `parse_url(url, 'QUERY', 'x')`,
	`unix_timestamp(seen)`, `from_unixtime(n)`, `date_format(seen, 'yyyyMMdd')`, `date_add(seen, 3)`, `round(price, 1)`,
}

// builtInFunctions times common functions on 10 million rows.
func builtInFunctions(l *lab) ([]row, error) {
	dir, err := l.freshFolder()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()
	session, err := (&tpc.Dataset{Dir: dir}).Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if _, err := session.Run(ctx, fmt.Sprintf(eventsTable, "")+eventsRows); err != nil {
		return nil, err
	}
	var rows []row
	var queries []string
	for _, call := range timedCalls {
		query := "SELECT max(" + call + ") FROM events"
		millis, err := tpcLab{lab: l, session: session}.timeQuery(query)
		if err != nil {
			return nil, err
		}
		rows, queries = append(rows, row{work: call, unit: "ms", flowd: millis}), append(queries, query)
	}
	if l.noPeers {
		return rows, nil
	}
	theirs, err := l.warmSpark(fmt.Sprintf(eventsTable, "file://"+dir), queries)
	for i, millis := range theirs {
		rows[i].peer, rows[i].peerFigure = "Spark", millis
	}
	return rows, err
}
