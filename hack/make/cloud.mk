.PHONY: generate-mocks
generate-mocks: ## Regenerate the gomock doubles of pkg/cloud.
	$(call tool,mockgen) -package mocks -destination pkg/mocks/zz_generated.cloud.go "$$(go list ./pkg/cloud)" Connector,Client
