TOOLS := .cache/bin
APIS := ./pkg/apis/...

.PHONY: build demo dev test chaos bench-crds lint generate check-generated tools

build:
	go build -o bin/helm-operator ./cmd/helm-operator

tools:
	@hack/tools.sh cluster helm

demo: tools
	@go run ./test/demo

dev: tools
	@go run ./test/demo -dev

# The tests start programs that Go's result cache cannot see, hence -count=1.
# Most of them wait on the cluster, so more run at once than there are cores.
test: tools
	@hack/tools.sh openssh
	go test -race -count=1 -parallel=6 -timeout=20m ./...

SEED ?= 1
chaos: tools
	go test -count=1 -timeout=60m -v ./test/chaos -releases=50 -faults=200 -seed=$(SEED)

bench-crds: tools
	go run ./test/crdbench

lint:
	@hack/tools.sh golangci-lint
	go vet ./...
	$(TOOLS)/golangci-lint run ./...

generate:
	@hack/tools.sh controller-gen
	$(TOOLS)/controller-gen object paths=$(APIS)
	$(TOOLS)/controller-gen crd paths=$(APIS) output:crd:stdout > deploy/crds.yaml

check-generated:
	@hack/tools.sh controller-gen
	$(TOOLS)/controller-gen object paths=$(APIS) output:object:stdout | diff -u pkg/apis/helm.fluxcd.io/v1/zz_generated.deepcopy.go -
	$(TOOLS)/controller-gen crd paths=$(APIS) output:crd:stdout | diff -u deploy/crds.yaml -
	go mod tidy -diff
