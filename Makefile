.DEFAULT_GOAL := help
SHELL := bash
.SHELLFLAGS := -euo pipefail -c

# `go tool -n` builds a pinned tool into Go's own cache and prints its path.
tool = "$$(go -C hack/tools tool -n $(1))"
GOLANGCI_LINT = "$$(go -C hack/tools/lint tool -n golangci-lint)"

.PHONY: help
help: ## List the targets.
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F':.*## ' '{printf "  %-16s %s\n", $$1, $$2}'

.PHONY: lint
lint: ## Run go vet and golangci-lint on all code.
	go vet ./...
	$(GOLANGCI_LINT) run ./...

include $(wildcard hack/make/*.mk)
