name: daily-sales
description: Load a day's orders, total them by region and category, and report.
schedule: {cron: "0 2 * * *", timezone: Europe/Berlin}

params:
  day: {type: date, default: "${schedule.day}"}

steps:
  load:
    hive:
      script: load.hql
      files: [data/orders.csv, data/products.csv]

  sample:
    needs: [load]
    hive:
      # A plain filter with a limit is a FETCH: it streams from the files.
      query: SELECT order_id, region, product_id, amount FROM shop.sales WHERE dt = '${day}' LIMIT 3

  report:
    needs: [load]
    retries: 2
    hive:
      script: report.hql
      conf: {hive.mapred.mode: strict}

  notify:
    needs: [sample, report]
    shell: {command: [./notify.sh, "${day}"]}
