version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - gocyclo
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    gocritic:
      enabled-checks: [initClause, ruleguard]
      settings:
        ruleguard: {rules: "${base-path}/scripts/lint/rules.go", failOn: all}
    gocyclo: {min-complexity: 25}
    depguard:
      rules:
        # The sandbox shares no code with the client, so that they cannot share a bug.
        sandbox:
          files: ["**/internal/sandbox/**"]
          list-mode: lax
          allow: [github.com/sheetsync/sheetsync/internal/sandbox]
          deny:
            - {pkg: github.com/sheetsync/sheetsync, desc: the sandbox imports nothing of ours}
        bottom:
          files: ["**/normalize/**", "**/protocol/**", "**/internal/{fault,jsonscan,lazy,numeral,sheetcell,userfile,valuetype}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/sheetsync/sheetsync/internal/fault
            - github.com/sheetsync/sheetsync/internal/jsonscan
            - github.com/sheetsync/sheetsync/internal/lazy
            - github.com/sheetsync/sheetsync/internal/numeral
            - github.com/sheetsync/sheetsync/internal/secret
            - github.com/sheetsync/sheetsync/internal/sheetcell
            - github.com/sheetsync/sheetsync/internal/spool
            - github.com/sheetsync/sheetsync/internal/userfile
            - github.com/sheetsync/sheetsync/internal/valuetype
          deny:
            - {pkg: github.com/sheetsync/sheetsync/internal, desc: imports point down}
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: imports point down}
            - {pkg: net/http, desc: only gsheets talks to Google}
        files:
          files: ["**/internal/tablefile/**", "**/internal/header/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: imports point down}
            - {pkg: github.com/sheetsync/sheetsync/internal/agent, desc: imports point down}
            - {pkg: github.com/sheetsync/sheetsync/internal/gsheets, desc: a file and a tab are read by the same rules}
        gsheets:
          files: ["**/internal/gsheets/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: imports point down}
            - {pkg: github.com/sheetsync/sheetsync/internal/agent, desc: imports point down}
            - {pkg: github.com/sheetsync/sheetsync/internal/sandbox, desc: the client knows only HTTP}
        connector:
          files: ["**/connector/**", "!$test"]
          deny:
            - {pkg: net/http, desc: only gsheets talks to Google}
            - {pkg: github.com/sheetsync/sheetsync/internal/sandbox, desc: the client knows only HTTP}
            - {pkg: github.com/sheetsync/sheetsync/internal/agent, desc: what both need lives below them}
        # The layers of the loader, from the bottom up. docs/project/loader.md lists them.
        loader-bottom:
          files: ["**/connector/{binding,longtext,partlist}/**", "**/connector/loader/{changes,deleted,delta,held,states}/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: imports point down}
        loader-stream:
          files: ["**/connector/loader/stream/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/sheetsync/sheetsync/connector/loader/changes$
            - github.com/sheetsync/sheetsync/connector/loader/deleted$
            - github.com/sheetsync/sheetsync/connector/longtext$
          deny:
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: a stream knows no spreadsheet}
        loader-staging:
          files: ["**/connector/loader/staging/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/sheetsync/sheetsync/connector/loader/stream$
          deny:
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: staging knows nothing of publishing}
        loader:
          files: ["**/connector/loader/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/sheetsync/sheetsync/connector/binding$
            - github.com/sheetsync/sheetsync/connector/loader/changes$
            - github.com/sheetsync/sheetsync/connector/loader/deleted$
            - github.com/sheetsync/sheetsync/connector/loader/delta$
            - github.com/sheetsync/sheetsync/connector/loader/held$
            - github.com/sheetsync/sheetsync/connector/loader/staging$
            - github.com/sheetsync/sheetsync/connector/loader/stream$
          deny:
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: the loader handles one spreadsheet}
        loader-sequence:
          files: ["**/connector/loader/sequence/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/sheetsync/sheetsync/connector/loader$
            - github.com/sheetsync/sheetsync/connector/loader/changes$
            - github.com/sheetsync/sheetsync/connector/loader/held$
            - github.com/sheetsync/sheetsync/connector/loader/staging$
            - github.com/sheetsync/sheetsync/connector/loader/stream$
          deny:
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: a sequence knows no record of parts}
        loader-overflow:
          files: ["**/connector/loader/overflow/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/sheetsync/sheetsync/connector/binding$
            - github.com/sheetsync/sheetsync/connector/loader$
            - github.com/sheetsync/sheetsync/connector/loader/changes$
            - github.com/sheetsync/sheetsync/connector/loader/held$
            - github.com/sheetsync/sheetsync/connector/loader/sequence$
            - github.com/sheetsync/sheetsync/connector/loader/staging$
            - github.com/sheetsync/sheetsync/connector/loader/stream$
            - github.com/sheetsync/sheetsync/connector/longtext$
            - github.com/sheetsync/sheetsync/connector/partlist$
          deny:
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: overflow reads no input}
        # A merge does no I/O and reads no clock, so it may import only what is listed.
        merge:
          files: ["**/internal/merge/**", "!$test"]
          list-mode: strict
          allow: [bytes, cmp, crypto/sha256, encoding/binary, encoding/hex, errors, fmt, iter, maps, math$, math/bits, slices, strconv, strings, unicode, github.com/cespare/xxhash/v2, github.com/sheetsync/sheetsync/internal/keyed, github.com/sheetsync/sheetsync/internal/secret, github.com/sheetsync/sheetsync/internal/sheetcell]
        agent:
          files: ["**/internal/agent/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: what both need lives below them}
            - {pkg: github.com/sheetsync/sheetsync/internal/store/mysqlstore, desc: the agent knows only the contract in package store}
            - {pkg: github.com/sheetsync/sheetsync/internal/store/solidstore, desc: the agent knows only the contract in package store}
            - {pkg: github.com/sheetsync/sheetsync/internal/store/reportstore, desc: the agent knows only the contract in package store}
            - {pkg: github.com/sheetsync/sheetsync/internal/store/memstore, desc: the agent knows only the contract in package store}
            - {pkg: github.com/sheetsync/sheetsync/protocol, desc: only the connector speaks to Airbyte}
            - {pkg: github.com/sheetsync/sheetsync/internal/rdf, desc: the agent knows only the contract in package store}
            - {pkg: github.com/sheetsync/sheetsync/internal/broker, desc: imports point down}
            - {pkg: github.com/sheetsync/sheetsync/internal/sandbox, desc: the client knows only HTTP}
            - {pkg: net/http, desc: only gsheets talks to Google}
        agent-parts:
          files: ["**/internal/agent/*/**/*.go", "**/internal/agent/*/*.go", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/internal/agent$, desc: imports point down}
        cycle:
          files: ["**/internal/agent/cycle/**", "**/internal/agent/{binding,grid,status}/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/internal/agent/schedule, desc: a cycle does not know when it runs}
            - {pkg: github.com/sheetsync/sheetsync/internal/agent/cluster, desc: a cycle does not know where it runs}
        cycle-parts:
          files: ["**/internal/agent/cycle/*/*.go", "**/internal/agent/cluster/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/internal/agent/cycle$, desc: imports point down}
        no-calls:
          files: ["**/internal/agent/{binding,grid}/**", "**/internal/gsheets/receipt/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/internal/agent/cycle, desc: imports point down}
            - {pkg: github.com/sheetsync/sheetsync/internal/gsheets/table, desc: this package makes no call}
            - {pkg: github.com/sheetsync/sheetsync/internal/gsheets/lease, desc: this package makes no call}
            - {pkg: context, desc: this package makes no call}
            - {pkg: time, desc: this package reads no clock}
        stores:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/internal/agent, desc: a store knows only the contract}
            - {pkg: github.com/sheetsync/sheetsync/protocol, desc: only the connector speaks to Airbyte}
            - {pkg: github.com/sheetsync/sheetsync/connector, desc: what both need lives below them}
            - {pkg: github.com/sheetsync/sheetsync/internal/gsheets/table, desc: only the agent writes to a tab}
            - {pkg: github.com/sheetsync/sheetsync/internal/sandbox, desc: the client knows only HTTP}
        rdf:
          files: ["**/internal/rdf/**", "!$test"]
          list-mode: lax
          allow: [github.com/sheetsync/sheetsync/internal/rdf, github.com/sheetsync/sheetsync/internal/jsonscan, github.com/sheetsync/sheetsync/internal/lazy, github.com/sheetsync/sheetsync/internal/secret, github.com/sheetsync/sheetsync/internal/yamlfile]
          deny:
            - {pkg: github.com/sheetsync/sheetsync, desc: RDF knows nothing of sheets or syncs}
            - {pkg: net/http, desc: only solidstore/pod talks to pods}
        broker:
          files: ["**/internal/broker/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/internal/agent$, desc: it knows only package status}
            - {pkg: github.com/sheetsync/sheetsync/internal/agent/cycle, desc: it knows only package status}
            - {pkg: github.com/sheetsync/sheetsync/internal/gsheets, desc: a message only wakes the agent}
            - {pkg: github.com/sheetsync/sheetsync/internal/store/mysqlstore, desc: a message only wakes the agent}
        alert:
          files: ["**/internal/alert/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/internal/agent$, desc: it knows only package status}
            - {pkg: github.com/sheetsync/sheetsync/internal/agent/cycle, desc: it knows only package status}
        web:
          files: ["**/internal/web/**", "!$test"]
          deny:
            - {pkg: github.com/sheetsync/sheetsync/internal/agent$, desc: it knows only package status}
            - {pkg: github.com/sheetsync/sheetsync/internal/agent/cycle, desc: it knows only package status}
            - {pkg: github.com/sheetsync/sheetsync/internal/gsheets, desc: a request only wakes the agent}
            - {pkg: github.com/sheetsync/sheetsync/internal/store/mysqlstore, desc: a request only wakes the agent}
            - {pkg: github.com/sheetsync/sheetsync/internal/sandbox, desc: the sandbox speaks only HTTP to the webhook}
  exclusions:
    presets: [std-error-handling]
    rules:
      # A story reads better when it names its stream, even if that is always the same.
      - {path: _test\.go, linters: [unparam], text: always receives}
formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines: {max-len: 140, tab-len: 4, shorten-comments: true, reformat-tags: false, chain-split-dots: true}
