package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
)

// profileCPU saves profiles of five seconds each until it is stopped. `go tool pprof` merges them.
func (b *bench) profileCPU(ctx context.Context, phase string) (stop func()) {
	if b.profiles == "" {
		return func() {}
	}
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for i := 0; ; i++ {
			if err := b.saveProfile(ctx, "profile?seconds=5", fmt.Sprintf("cpu-%s-%03d.prof", phase, i)); err != nil {
				b.say("no CPU profile: %v", err)
				return
			}
			select {
			case <-stopped:
				return
			default:
			}
		}
	}()
	return func() { close(stopped); <-done }
}

func (b *bench) profileHeap(ctx context.Context) error {
	if b.profiles == "" {
		return nil
	}
	return b.saveProfile(ctx, "heap?gc=1", "heap.prof")
}

func (b *bench) saveProfile(ctx context.Context, query, file string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.plane.Manager.PprofURL+query, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	profile, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.profiles, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.profiles, file), profile, 0o644)
}
