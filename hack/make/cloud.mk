.PHONY: generate-mocks
generate-mocks: ## Regenerate the gomock doubles of pkg/cloud.
	$(call tool,mockgen) -package mocks -destination pkg/mocks/zz_generated.cloud.go "$$(go list ./pkg/cloud)" Connector,Client

.PHONY: test-live
test-live: ## Run the CloudStack contract against the endpoint in the environment (docs/permissions.md).
	go test ./pkg/cloud -count=1 -timeout=3h -v -run '^TestContract$$' -live
