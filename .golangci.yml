version: "2"

run:
  build-tags: [exhaustive, postgres]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # Close, Flush, Remove and printing
    rules:
      - linters: [staticcheck] # before golangci-lint 2.15, it lacks this option of JSON v2
        text: unknown `embed` tag option

formatters:
  enable:
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/reins/reins

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
