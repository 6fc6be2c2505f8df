version: "2"

run:
  tests: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt

linters:
  default: none
  enable:
    - bodyclose
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - govet
    - ineffassign
    - nolintlint
    - rowserrcheck
    - staticcheck
    - unconvert
    - unused

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    errcheck:
      exclude-functions:
        # A diagnostic that cannot be printed has nowhere else to go.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # Closing these loses no data.
        - (io.ReadCloser).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*database/sql.Rows).Close
        - (*database/sql.Stmt).Close

    # Imports point from commands and handlers toward services and storage.
    # Tests may cross these lines, because they run against the real server.
    depguard:
      rules:
        registry:
          list-mode: lax
          files: ["**/internal/registry/**", "!$test"]
          deny:
            - pkg: github.com/spf13
              desc: the registry knows nothing of the command line
            - pkg: github.com/calternal/calternal/internal/httpx
              desc: the registry describes requests and never sends one
            - pkg: github.com/calternal/calternal/internal/invoke
              desc: invoke depends on the registry
        registry-model:
          list-mode: lax
          files: ["**/internal/registry/*.go", "!$test"]
          deny:
            - pkg: net/http
              desc: the action model is free of HTTP
        transport:
          list-mode: lax
          files: ["**/internal/httpx/**", "!$test"]
          deny:
            - pkg: github.com/calternal/calternal/internal/invoke
              desc: invoke depends on httpx
        below-commands:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/calternal/calternal/internal/cli
              desc: only main imports the commands
            - pkg: github.com/spf13/cobra
              desc: commands belong in internal/cli
        client:
          list-mode: lax
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/server/**", "!$test"]
          deny:
            - pkg: github.com/calternal/calternal/internal/server
              desc: client packages are handed an http.Handler
        commands:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/calternal/calternal/internal/server/
              desc: a command reaches data through a route, never through the store or an area
        shared:
          list-mode: lax
          files: ["**/internal/{atomicfile,buildinfo,failure,markdown,recurrence,registry,sse,suggest,textfile,when,yamljson}/**", "!$test"]
          allow:
            - github.com/calternal/calternal/internal/atomicfile
            - github.com/calternal/calternal/internal/buildinfo
            - github.com/calternal/calternal/internal/failure
            - github.com/calternal/calternal/internal/markdown
            - github.com/calternal/calternal/internal/recurrence
            - github.com/calternal/calternal/internal/registry
            - github.com/calternal/calternal/internal/sse
            - github.com/calternal/calternal/internal/suggest
            - github.com/calternal/calternal/internal/textfile
            - github.com/calternal/calternal/internal/when
            - github.com/calternal/calternal/internal/yamljson
          deny:
            - pkg: github.com/calternal/calternal/internal/
              desc: what client and server share imports neither
        server:
          list-mode: lax
          files: ["**/internal/server/**", "!**/internal/server/dispatch/*.go", "!**/internal/server/**test/*.go", "!$test"]
          allow:
            - github.com/calternal/calternal/internal/atomicfile
            - github.com/calternal/calternal/internal/buildinfo
            - github.com/calternal/calternal/internal/markdown
            - github.com/calternal/calternal/internal/recurrence
            - github.com/calternal/calternal/internal/registry
            - github.com/calternal/calternal/internal/sse
            - github.com/calternal/calternal/internal/suggest
            - github.com/calternal/calternal/internal/textfile
            - github.com/calternal/calternal/internal/when
            - github.com/calternal/calternal/internal/yamljson
            - github.com/calternal/calternal/internal/server
          deny:
            - pkg: github.com/calternal/calternal/internal/
              desc: client and server share only the contract and pure packages
        dispatch:
          list-mode: lax
          files: ["**/internal/server/dispatch/*.go", "!$test"]
          allow:
            - github.com/calternal/calternal/internal/failure
            - github.com/calternal/calternal/internal/invoke
            - github.com/calternal/calternal/internal/registry
            - github.com/calternal/calternal/internal/server/
          deny:
            - pkg: github.com/calternal/calternal/internal/
              desc: dispatch builds requests as a client does, and takes nothing else of one
        # These are the services. Any other package below server, a new one too, is an area.
        areas:
          list-mode: lax
          files: ["**/internal/server/*/**", "!**/internal/server/**test/*.go", "!$test"]
          allow:
            - github.com/calternal/calternal/internal/server/agent$
            - github.com/calternal/calternal/internal/server/api$
            - github.com/calternal/calternal/internal/server/approval$
            - github.com/calternal/calternal/internal/server/archive/zipped$
            - github.com/calternal/calternal/internal/server/auth$
            - github.com/calternal/calternal/internal/server/automation$
            - github.com/calternal/calternal/internal/server/automation/document$
            - github.com/calternal/calternal/internal/server/backup$
            - github.com/calternal/calternal/internal/server/blob$
            - github.com/calternal/calternal/internal/server/dispatch$
            - github.com/calternal/calternal/internal/server/events$
            - github.com/calternal/calternal/internal/server/fault$
            - github.com/calternal/calternal/internal/server/field$
            - github.com/calternal/calternal/internal/server/fulltext$
            - github.com/calternal/calternal/internal/server/grant$
            - github.com/calternal/calternal/internal/server/ics$
            - github.com/calternal/calternal/internal/server/idempotency$
            - github.com/calternal/calternal/internal/server/invitations/onetime$
            - github.com/calternal/calternal/internal/server/jobs$
            - github.com/calternal/calternal/internal/server/mail/decode$
            - github.com/calternal/calternal/internal/server/mail/remote$
            - github.com/calternal/calternal/internal/server/media$
            - github.com/calternal/calternal/internal/server/notebook$
            - github.com/calternal/calternal/internal/server/office$
            - github.com/calternal/calternal/internal/server/outbound$
            - github.com/calternal/calternal/internal/server/prefs$
            - github.com/calternal/calternal/internal/server/quota$
            - github.com/calternal/calternal/internal/server/remind$
            - github.com/calternal/calternal/internal/server/store$
            - github.com/calternal/calternal/internal/server/tagging$
            - github.com/calternal/calternal/internal/server/tree$
          deny:
            - pkg: github.com/calternal/calternal/internal/server/
              desc: only package server imports an area; move what is shared to a service
        storage:
          list-mode: lax
          files: ["**/internal/server/{blob,fault,jobs,quota,store,tree}/*.go", "!$test"]
          allow:
            - github.com/calternal/calternal/internal/server/blob$
            - github.com/calternal/calternal/internal/server/fault$
            - github.com/calternal/calternal/internal/server/store$
          deny:
            - pkg: github.com/calternal/calternal/internal/server/
              desc: storage imports no service and no area
            - pkg: net/http
              desc: storage knows nothing of HTTP
            - pkg: github.com/danielgtaylor/huma
              desc: storage knows nothing of HTTP
        start-up:
          list-mode: lax
          files: ["**/cmd/**", "**/internal/**", "!$test"]
          deny:
            - pkg: github.com/yuin/goldmark
              desc: its initialisation slows every command; use it in tests only

  exclusions:
    rules:
      # Code that writes checks Close on its success path; the deferred call only cleans up.
      - linters: [errcheck]
        source: '^\s*defer [\w.()]+\.(Close|Rollback)\(\)'
