TOOLS := .cache/bin
APIS := ./pkg/apis/...
# Post-renderers never load a plugin. With the code for that, the linker would keep and export every symbol.
export GOFLAGS := $(shell go env GOFLAGS) -tags=kustomize_disable_go_plugin_support

.PHONY: build demo dev test test-fast test-e2e test-rest test-guides test-unit chaos soak parity bench bench-crds lint generate check-generated check-api tools image image-test dist

build:
	go build -o bin/helm-operator ./cmd/helm-operator

VERSION ?= $(shell hack/version.sh)
IMAGE ?= helm-operator:$(subst +,_,$(VERSION))
ENGINE ?= docker
image:
	$(ENGINE) build --build-arg VERSION=$(VERSION) --tag $(IMAGE) $(IMAGE_FLAGS) .

# This and dist compile everything once more for each platform, which is why CI leaves them out.
image-test:
	hack/image-test.sh $(VERSION)

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist: tools
	hack/dist.sh "$(VERSION)" $(PLATFORMS)
	hack/dist-test.sh "$(VERSION)" $(PLATFORMS)

tools:
	@hack/tools.sh cluster helm flux

demo: tools
	@go run ./test/demo

dev: tools
	@go run ./test/demo -dev

# The tests beside the code need no cluster, and no program but Go and git.
UNIT_TESTS := ./cmd/... ./internal/... ./pkg/...
test-fast:
	go test -vet=off -parallel=8 $(UNIT_TESTS)

# The tests in test/ start programs that Go's result cache cannot see, hence -count=1.
# Most of them wait on the cluster, so more run at once than there are cores.
# The timeout leaves room for a machine that has compiled nothing yet: test/e2e builds the operator.
# Go does not link a test again if the program that -o has kept is up to date.
TEST_FLAGS := -vet=off -count=1 -parallel=12 -timeout=40m -o .cache/tests/
test: tools
	@hack/tools.sh helm4 openssh prometheus chromium
	@$(MAKE) --no-print-directory --keep-going --jobs=2 test-e2e test-rest test-guides test-unit

# These are the parts of make test, the longest first. In test-e2e and test-guides the code under test is
# another process, so the tests themselves need no race detector.
# GOGC has the linker and the control plane trade memory for processor time.
test-e2e test-rest test-guides: export GOGC := 400
test-e2e:
	go test $(TEST_FLAGS) ./test/e2e -race-operator

test-rest:
	go test -race -p=1 $(TEST_FLAGS) $$(go list ./test/... | grep -vE '/test/(e2e|guides|parity)$$')

test-guides:
	go test -p=1 $(TEST_FLAGS) ./test/guides ./test/parity

test-unit:
	go test -race -vet=off -parallel=8 $(UNIT_TESTS)

SEED ?= 1
chaos: tools
	go test -count=1 -timeout=60m -v -run=TestChaos ./test/chaos -releases=24 -faults=200 -seed=$(SEED)

# Twenty seeds of 500 faults are 10,000. SEEDS runs only some of them.
SEEDS ?= $(shell seq 1 20)
soak: tools
	@for seed in $(SEEDS); do go test -count=1 -timeout=60m -v -run=TestChaos ./test/chaos -releases=24 -faults=500 -seed=$$seed || exit; done

SEQUENCES ?= 1000
HELM ?= v3,v4
parity: tools
	@hack/tools.sh helm4
	go test -count=1 -timeout=120m -v -run=TestParity ./test/parity -helm=$(HELM) -seed=$(SEED) -sequences=$(SEQUENCES) -operator="$(abspath $(OPERATOR))"

bench: tools
	@go run ./test/bench $(BENCH_FLAGS)

bench-crds: tools
	go run ./test/crdbench

# golangci-lint caches findings with their absolute paths, and reads nolint comments from those paths.
# So each checkout has a cache of its own: findings from another one would be judged by the wrong files.
lint:
	@hack/tools.sh golangci-lint helm
	go vet ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/.cache/lint/$$(pwd -P | cksum | cut -d' ' -f1)" $(TOOLS)/golangci-lint run ./...
	$(TOOLS)/helm lint --quiet --strict chart/helm-operator

generate:
	@hack/tools.sh controller-gen helm
	$(TOOLS)/controller-gen object paths=$(APIS)
	$(TOOLS)/controller-gen crd paths=$(APIS) output:crd:stdout > deploy/crds.yaml
	hack/manifests.sh write

check-generated:
	@hack/tools.sh controller-gen helm
	$(TOOLS)/controller-gen object paths=$(APIS) output:object:stdout | diff -u pkg/apis/helm.fluxcd.io/v1/zz_generated.deepcopy.go -
	$(TOOLS)/controller-gen crd paths=$(APIS) output:crd:stdout | diff -u deploy/crds.yaml -
	hack/manifests.sh check
	go mod tidy -diff

check-api:
	hack/api.sh check
