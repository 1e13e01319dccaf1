// Package mocks holds gomock doubles of the interfaces in pkg/cloud. `make generate-mocks` writes them.
package mocks
