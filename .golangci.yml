version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    gocognit:
      min-complexity: 35
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Errors keep Hive's and Oozie's capitalised phrases.
      checks: [all, -ST1005, -QF1008]
    revive:
      enable-default-rules: true
      rules:
        - { name: error-strings, disabled: true }
    depguard:
      rules:
        engine:
          files: ["**/engine/**"]
          deny:
            - { pkg: flowd/workflow, desc: the engine knows nothing of workflows }
            - { pkg: flowd/actions, desc: imports point down }
            - { pkg: flowd/store, desc: imports point down }
        workflow:
          files: ["**/workflow/**", "!$test"]
          deny:
            - { pkg: flowd/engine, desc: workflows know nothing of the engine }
            - { pkg: flowd/actions, desc: the scheduler declares the interfaces that it needs }
            - { pkg: flowd/store, desc: the scheduler declares the interfaces that it needs }
        engine-door:
          files: ["!**/engine/**", "!**/bench/**", "!$test"]
          deny:
            - { pkg: flowd/engine/, desc: the engine's root package is its only door }
        below-service:
          files: ["**/engine/**", "**/workflow/**", "**/actions/**", "**/store/**", "!$test"]
          deny:
            - { pkg: flowd/internal/service, desc: imports point down }
            - { pkg: flowd/api, desc: imports point down }
            - { pkg: flowd/web, desc: imports point down }
        interfaces:
          files: ["**/api/**", "**/web/**", "!$test"]
          deny:
            - { pkg: flowd/store, desc: go through internal/service }
            - { pkg: flowd/actions, desc: go through internal/service }
            - { pkg: flowd/engine, desc: go through internal/service }
        duckdb:
          files: ["!**/engine/duck/**"]
          deny:
            - { pkg: github.com/duckdb, desc: only engine/duck talks to DuckDB }
            - { pkg: unsafe, desc: unsafe stays in engine/duck }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [flowd]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
