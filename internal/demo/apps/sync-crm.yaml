name: sync-crm
description: A shell step that fails on purpose, and again when it is retried.
params:
  object: {default: accounts, choices: [accounts, contacts], description: Only contacts can be fetched.}
steps:
  fetch:
    retries: 1
    retry_interval: 500ms
    shell:
      command: |
        for page in 1 2 3; do echo "fetched page $page of ${object}"; sleep 0.1; done
        if [ "${object}" = accounts ]; then echo "error: page 4 has no column account_id" >&2; exit 3; fi
  store:
    needs: [fetch]
    shell: {command: [echo, "Stored the ${object}."]}
on_failure:
  alert:
    shell: {command: [echo, "${run.failed_step} failed"]}
