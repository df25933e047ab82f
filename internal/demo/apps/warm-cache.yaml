name: warm-cache
description: Runs for most of each minute, so there is always a log to follow and a run to suspend or kill.
schedule: "* * * * *"
steps:
  plan:
    shell: {command: [sleep, "2"]}
  warm:
    needs: [plan]
    shell:
      command: for shard in $(seq 45); do echo "warmed shard $shard of 45"; sleep 1; done
  verify:
    needs: [warm]
    shell: {command: [sleep, "3"]}
