name: clicks-report
description: Waits for a file that never comes, and so misses its SLA.
schedule:
  cron: "@daily"
  start: TODAY
  wait_for: ["/data/clicks/${schedule.previous_day}/_SUCCESS"]
sla: {end: 1s}
steps:
  report:
    shell: {command: [echo, The clicks have come.]}
