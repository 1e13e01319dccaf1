package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// usage is what the kernel has counted for the manager and for the whole host.
type usage struct {
	at  time.Time
	cpu time.Duration
	// starved is how long the manager's threads were ready to run and had no core.
	starved time.Duration
	// These are in bytes. The part of resident that is mapped from files is the executable.
	resident, mapped, peak uint64
	// These are in seconds, summed over the cores.
	hostBusy, hostAll float64
	programs          map[string]float64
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
	threads, threadsErr := fs.AllThreads(manager.PID)
	processes, processesErr := fs.AllProcs()
	cores := host.CPUTotal
	busy := cores.User + cores.Nice + cores.System + cores.IRQ + cores.SoftIRQ + cores.Steal
	return usage{
		at:       time.Now(),
		cpu:      time.Duration(stat.CPUTime() * float64(time.Second)),
		starved:  runQueueTime(threads),
		resident: status.VmRSS, mapped: status.RssFile, peak: status.VmHWM,
		hostBusy: busy, hostAll: busy + cores.Idle + cores.Iowait,
		programs: cpuByProgram(processes),
	}, errors.Join(statErr, statusErr, hostErr, threadsErr, processesErr)
}

func runQueueTime(threads procfs.Procs) (sum time.Duration) {
	for _, thread := range threads {
		// A thread may have ended.
		if stat, err := thread.Schedstat(); err == nil {
			sum += time.Duration(stat.WaitingNanoseconds) //nolint:gosec // It would take centuries to overflow.
		}
	}
	return sum
}

// cpuByProgram names this process's children after their logs, since several executables have one name.
func cpuByProgram(processes procfs.Procs) map[string]float64 {
	seconds := map[string]float64{}
	for _, process := range processes {
		stat, err := process.Stat()
		switch {
		case err != nil:
		case stat.PID == os.Getpid():
			seconds["bench"] = stat.CPUTime()
		case stat.PPID == os.Getpid():
			if log, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/1", stat.PID)); err == nil {
				seconds[strings.TrimSuffix(filepath.Base(log), ".log")] += stat.CPUTime()
			}
		}
	}
	return seconds
}

// busiestSince lists the programs that took 5% of the cores or more, the busiest first.
func (u usage) busiestSince(before usage) string {
	share := func(name string) float64 {
		return 100 * (u.programs[name] - before.programs[name]) / (u.hostAll - before.hostAll)
	}
	var shares []string
	for _, name := range slices.SortedFunc(maps.Keys(u.programs), func(a, b string) int { return cmp.Compare(share(b), share(a)) }) {
		if share(name) >= 5 {
			shares = append(shares, fmt.Sprintf("%s %.0f%%", name, share(name)))
		}
	}
	return strings.Join(shares, ", ")
}
