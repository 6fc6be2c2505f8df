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
        server:
          list-mode: lax
          files: ["**/internal/server/**", "!$test"]
          deny:
            - pkg: github.com/calternal/calternal/internal/config
              desc: profiles and stored credentials belong to the client
            - pkg: github.com/calternal/calternal/internal/httpx
              desc: client and server share only the contract
        server-invoke:
          list-mode: lax
          files: ["**/internal/server/**", "!**/internal/server/dispatch/**", "!$test"]
          deny:
            - pkg: github.com/calternal/calternal/internal/invoke
              desc: only dispatch builds requests as a client does
        server-mcp:
          list-mode: lax
          files: ["**/internal/server/**", "!**/internal/server/servertest/**", "!$test"]
          deny:
            - pkg: github.com/calternal/calternal/internal/mcp
              desc: the endpoint is a client of the API, handed in through server.Options
        storage:
          list-mode: lax
          files: ["**/internal/server/store/**", "**/internal/server/tree/**", "!$test"]
          deny:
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
