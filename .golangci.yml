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
    - depguard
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
    depguard: # Imports point down the table in docs/architecture.md. A new package starts among the parts.
      rules:
        product:
          files:
            - "!$test"
            - "$all"
            - "!${config-path}/internal/testbed/**"
          deny:
            - {pkg: github.com/reins/reins/internal/testbed, desc: only tests may use it}
        below-the-command:
          files:
            - "!$test"
            - "$all"
            - "!${config-path}/internal/testbed/**"
            - "!${config-path}/{cmd/**,examples/**,internal/{cli,extras}/*.go}"
            - "!${config-path}/harness/**"
          deny:
            - {pkg: github.com/reins/reins/harness, desc: only the command may use it}
            - {pkg: github.com/reins/reins/internal/cli$, desc: only the command may use it}
            - {pkg: github.com/spf13, desc: only the command may use it}
        below-the-faces:
          files:
            - "!$test"
            - "$all"
            - "!${config-path}/internal/testbed/**"
            - "!${config-path}/{cmd/**,examples/**,internal/{cli,extras}/*.go}"
            - "!${config-path}/{web/*.go,internal/{api,acpagent,delegate,chat,cli/parse,cli/render}/*.go,internal/chat/**}"
          deny:
            - {pkg: github.com/reins/reins/internal/acpagent, desc: only the command and the faces may use it}
            - {pkg: github.com/reins/reins/internal/api$, desc: only the command and the faces may use it}
            - {pkg: github.com/reins/reins/internal/chat, desc: only the command and the faces may use it}
            - {pkg: github.com/reins/reins/internal/cli/parse, desc: only the command and the faces may use it}
            - {pkg: github.com/reins/reins/internal/cli/render, desc: only the command and the faces may use it}
            - {pkg: github.com/reins/reins/internal/delegate, desc: only the command and the faces may use it}
            - {pkg: github.com/reins/reins/web, desc: only the command and the faces may use it}
            - {pkg: charm.land, desc: only the command and the faces may use it}
            - {pkg: github.com/danielgtaylor/huma, desc: only the command and the faces may use it}
        below-the-services:
          files:
            - "!$test"
            - "$all"
            - "!${config-path}/internal/testbed/**"
            - "!${config-path}/{cmd/**,examples/**,internal/{cli,extras}/*.go}"
            - "!${config-path}/{web/*.go,internal/{api,acpagent,delegate,chat,cli/parse,cli/render}/*.go,internal/chat/**}"
            - "!${config-path}/{drivertest,internal/{cluster,compare,flow,place,probe,probe/live,rehearsal,schedule,upkeep}}/*.go"
          deny:
            - {pkg: github.com/reins/reins$, desc: it is built on package reins}
            - {pkg: github.com/reins/reins/drivertest, desc: it is built on package reins}
            - {pkg: github.com/reins/reins/internal/cluster, desc: it is built on package reins}
            - {pkg: github.com/reins/reins/internal/compare, desc: it is built on package reins}
            - {pkg: github.com/reins/reins/internal/flow$, desc: it is built on package reins}
            - {pkg: github.com/reins/reins/internal/place, desc: it is built on package reins}
            - {pkg: github.com/reins/reins/internal/probe, desc: it is built on package reins}
            - {pkg: github.com/reins/reins/internal/rehearsal, desc: it is built on package reins}
            - {pkg: github.com/reins/reins/internal/schedule, desc: it is built on package reins}
            - {pkg: github.com/reins/reins/internal/upkeep, desc: it is built on package reins}
        library:
          files:
            - "!$test"
            - "${config-path}/*.go"
            - "${config-path}/internal/{backstage,importer,runner}/*.go"
          deny:
            - {pkg: github.com/reins/reins/internal/durable, desc: an embedder gets no flow engine or signal handler}
            - {pkg: github.com/reins/reins/internal/flow, desc: an embedder gets no flow engine or signal handler}
            - {pkg: github.com/dbos-inc, desc: an embedder gets no flow engine or signal handler}
            - {pkg: os/signal, desc: an embedder gets no flow engine or signal handler}
        parts:
          files:
            - "!$test"
            - "${config-path}/internal/**"
            - "!${config-path}/internal/testbed/**"
            - "!${config-path}/{cmd/**,examples/**,internal/{cli,extras}/*.go}"
            - "!${config-path}/{web/*.go,internal/{api,acpagent,delegate,chat,cli/parse,cli/render}/*.go,internal/chat/**}"
            - "!${config-path}/{drivertest,internal/{cluster,compare,flow,place,probe,probe/live,rehearsal,schedule,upkeep}}/*.go"
            - "!${config-path}/internal/{backstage,durable,flow/journal,importer,runner}/*.go"
          deny:
            - {pkg: github.com/reins/reins/internal/backstage, desc: it is built on the parts}
            - {pkg: github.com/reins/reins/internal/durable, desc: it is built on the parts}
            - {pkg: github.com/reins/reins/internal/flow/journal, desc: it is built on the parts}
            - {pkg: github.com/reins/reins/internal/importer, desc: it is built on the parts}
            - {pkg: github.com/reins/reins/internal/runner, desc: it is built on the parts}
            - {pkg: github.com/dbos-inc, desc: it is built on the parts}
        drivers:
          files:
            - "!$test"
            - "${config-path}/harness/**"
            - "${config-path}/{reinstest,tool}/*.go"
            - "${config-path}/internal/{api/rest,elicit,evidence,fspath,handover,mandate,phrase,resets,seal,shape,textfile,transcript,wire,workspace}/*.go"
          list-mode: lax
          allow:
            - github.com/reins/reins/driver$
            - github.com/reins/reins/event
            - github.com/reins/reins/harness
            - github.com/reins/reins/internal/api/rest
            - github.com/reins/reins/internal/elicit
            - github.com/reins/reins/internal/evidence
            - github.com/reins/reins/internal/fspath
            - github.com/reins/reins/internal/handover
            - github.com/reins/reins/internal/mandate
            - github.com/reins/reins/internal/phrase
            - github.com/reins/reins/internal/resets
            - github.com/reins/reins/internal/seal
            - github.com/reins/reins/internal/shape
            - github.com/reins/reins/internal/textfile
            - github.com/reins/reins/internal/transcript
            - github.com/reins/reins/internal/wire
            - github.com/reins/reins/internal/workspace
          deny:
            - {pkg: github.com/reins/reins, desc: drivers and plumbing use only plumbing}
        driver:
          files:
            - "!$test"
            - "${config-path}/driver/*.go"
          list-mode: lax
          allow:
            - github.com/reins/reins/event
            - github.com/reins/reins/internal/seal
          deny:
            - {pkg: github.com/reins/reins, desc: it is built on package driver}
        event:
          files:
            - "!$test"
            - "${config-path}/event/*.go"
          deny:
            - {pkg: github.com/reins/reins, desc: all else is built on package event}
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
