name: nightly
description: A step for each region, a condition and a sub-workflow.
schedule: {cron: "30 3 * * *", timezone: Europe/Berlin}
steps:
  regions:
    outputs: [names]
    shell: {command: [echo, "names=east,west,north"]}
  export:
    needs: [regions]
    for_each: ${steps.regions.outputs.names}
    parallel: 2
    shell: {command: [echo, "Exported ${item}."]}
  close-month:
    needs: [regions]
    when: ${schedule.day_of_month == '01'}
    shell: {command: [echo, Closed the month.]}
  sales:
    needs: [export]
    sub-workflow: {app: ../daily-sales, params: {day: "${schedule.previous_day}"}}
