version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    # Imports point down the table in docs/architecture.md. Each of the first rules names
    # one layer, and the folders below it, which may not import it. Tests are exempt. So are
    # compat.go, which keeps released names, and wiring*.go, which join the layers.
    depguard:
      rules:
        below-ui-and-server:
          files: ["**/internal/{view,api,gate,ownership,source,helm,kube,cluster,model,base}/**", "**/pkg/{chartsync,release,mirror}/**", "!$test", "!**/compat.go", "!**/wiring*.go"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/ui, desc: it is in a higher layer}
            - {pkg: github.com/helmoperator/helm-operator/internal/server, desc: it is in a higher layer}
        below-view:
          files: ["**/internal/{api,gate,ownership,source,helm,kube,cluster,model,base}/**", "**/pkg/{chartsync,release,mirror}/**", "!$test", "!**/compat.go", "!**/wiring*.go"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/view, desc: it is in a higher layer}
        below-api:
          files: ["**/internal/{gate,ownership,source,helm,kube,cluster,model,base}/**", "**/pkg/{chartsync,release,mirror}/**", "!$test", "!**/compat.go", "!**/wiring*.go"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/api, desc: it is in a higher layer}
        below-chartsync:
          files: ["**/internal/{gate,ownership,source,helm,kube,cluster,model,base}/**", "**/pkg/{release,mirror}/**", "!$test", "!**/compat.go", "!**/wiring*.go"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/pkg/chartsync, desc: it is in a higher layer}
        below-release:
          files: ["**/internal/{gate,ownership,source,helm,kube,cluster,model,base}/**", "**/pkg/mirror/**", "!$test"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/pkg/release, desc: it is in a higher layer}
        below-gate:
          files: ["**/internal/{ownership,source,helm,kube,cluster,model,base}/**", "**/pkg/mirror/**", "!$test"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/gate, desc: it is in a higher layer}
        below-ownership:
          files: ["**/internal/{source,helm,kube,cluster,model,base}/**", "**/pkg/mirror/**", "!$test"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/ownership, desc: it is in a higher layer}
        below-source:
          files: ["**/internal/{helm,kube,cluster,model,base}/**", "!$test"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/source, desc: it is in a higher layer}
            - {pkg: github.com/helmoperator/helm-operator/pkg/mirror, desc: it is in a higher layer}
        below-helm:
          files: ["**/internal/{kube,cluster,model,base}/**", "!$test"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/helm, desc: it is in a higher layer}
        below-kube:
          files: ["**/internal/{cluster,model,base}/**", "!$test"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/kube, desc: it is in a higher layer}
        below-cluster:
          files: ["**/internal/{model,base}/**", "!$test"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/cluster, desc: it is in a higher layer}
        below-model:
          files: ["**/internal/base/**", "!$test"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/internal/model, desc: it is in a higher layer}
        flux-v1-type:
          files: ["**/{cmd,internal,pkg}/**", "!$test", "!**/compat.go", "!**/internal/api/fluxv1/**", "!**/internal/ui/lint/**", "!**/fluxv1.go"]
          deny:
            - {pkg: github.com/helmoperator/helm-operator/pkg/apis, desc: "only the adapter and the commands' file reading know an API: take a model.Def"}
        flux-v2-type:
          files: ["**/{cmd,internal,pkg}/**", "!$test", "!**/internal/api/fluxv2/**", "!**/internal/ui/lint/**", "!**/fluxv2.go"]
          deny:
            - {pkg: github.com/fluxcd/helm-controller, desc: "only the adapter and the commands' file reading know an API: take a model.Def"}
            - {pkg: github.com/fluxcd/source-controller, desc: "only the adapter and the commands' file reading know an API: take a model.Def"}
        helm:
          files: ["**/{cmd,internal,pkg}/**", "!$test", "!**/internal/helm/**", "!**/internal/source/{chartbuild,chartrepo,values}/**"]
          deny:
            - {pkg: helm.sh/, desc: only internal/helm and the loading of charts and values import Helm}
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A test's helper reads better when it names its object, even if all callers name the same.
      - {path: _test\.go, linters: [unparam], text: always receives}
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
