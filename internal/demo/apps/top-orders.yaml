name: top-orders
description: Ranks a day's orders. Strict mode refuses it; start it with the mode nonstrict to see it pass.
params:
  day: {type: date, default: "${schedule.day}", description: The day to rank.}
  mode: {default: strict, choices: [strict, nonstrict], description: Hive's mode for the ranking.}
steps:
  count:
    hive: {query: "SELECT count(*) AS orders FROM shop.sales WHERE dt = '${day}'"}
  sample:
    hive: {query: "SELECT name, category FROM shop.products LIMIT 3"}
  rank:
    needs: [count, sample]
    hive:
      conf: {hive.mapred.mode: "${mode}"}
      query: |
        SELECT order_id, region, amount
        FROM shop.sales
        WHERE dt = '${day}'
        ORDER BY amount DESC
  publish:
    needs: [rank]
    shell: {command: [echo, "Published the ranking of ${day}."]}
