package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
)

// usage is what the kernel has counted for the manager and for the whole host.
type usage struct {
	at  time.Time
	cpu time.Duration
	// These are in bytes. The part of resident that is mapped from files is the executable.
	resident, mapped, peak uint64
	// These are in seconds, summed over the cores.
	hostBusy, hostAll float64
}

func (b *bench) usage() (usage, error) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return usage{}, fmt.Errorf("the benchmark needs Linux's /proc: %w", err)
	}
	manager, err := fs.Proc(b.plane.Manager.PID())
	if err != nil {
		return usage{}, fmt.Errorf("the manager has ended: %w", err)
	}
	stat, statErr := manager.Stat()
	status, statusErr := manager.NewStatus()
	host, hostErr := fs.Stat()
	cores := host.CPUTotal
	busy := cores.User + cores.Nice + cores.System + cores.IRQ + cores.SoftIRQ + cores.Steal
	return usage{
		at:       time.Now(),
		cpu:      time.Duration(stat.CPUTime() * float64(time.Second)),
		resident: status.VmRSS, mapped: status.RssFile, peak: status.VmHWM,
		hostBusy: busy, hostAll: busy + cores.Idle + cores.Iowait,
	}, errors.Join(statErr, statusErr, hostErr)
}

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
