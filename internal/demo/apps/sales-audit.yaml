name: sales-audit
description: Passes today, but not in strict mode. Its last run drew many more samples, and so got slower.
params:
  samples: {type: int, default: 100, description: How many checksums to draw.}
steps:
  totals:
    hive:
      vars: {db: shop, table: "${db}.sales"}
      query: SELECT region, sum(amount) AS revenue FROM ${table} GROUP BY region
  pairs:
    hive: {query: "SELECT count(*) AS pairs FROM shop.products a CROSS JOIN shop.products b"}
  checksums:
    needs: [totals, pairs]
    hive:
      query: |
        SELECT max(md5(cast(n AS STRING))) AS checksum
        FROM (SELECT posexplode(split(space(${samples}), ' ')) AS (n, blank)) numbers
