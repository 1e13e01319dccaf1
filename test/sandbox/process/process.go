// Package process runs the sandbox's child processes so that none outlives its parent.
package process

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	stopGrace    = 15 * time.Second
	readyTimeout = 3 * time.Minute
)

// Command describes a process to start.
type Command struct {
	Path string
	Args []string
	// Env is added to the parent's environment.
	Env []string
	// Log is the file to which output is appended.
	Log string
}

// Process is a started Command.
type Process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// Start starts the command.
func Start(c Command) (*Process, error) {
	log, err := os.OpenFile(c.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(c.Path, c.Args...)
	cmd.Env = append(os.Environ(), c.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = dieWithParent()

	p := &Process{cmd: cmd, log: c.Log, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux signals the child when the thread that started it ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", p.name(), err)
	}
	return p, nil
}

func (p *Process) name() string { return strings.TrimSuffix(filepath.Base(p.log), ".log") }

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Running reports whether the process has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Stop sends SIGTERM, kills the process if that is not enough, and waits for it to end.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
	case <-time.After(stopGrace):
		p.Kill()
	}
}

// Kill sends SIGKILL and waits for the process to end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// WaitReady waits until url answers 200. On failure it kills the process and returns the end of its log.
func (p *Process) WaitReady(ctx context.Context, client *http.Client, url string) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	defer client.CloseIdleConnections()
	for {
		err := get(ctx, client, url)
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return fmt.Errorf("%s ended before it was ready (%s):\n%s", p.name(), p.cmd.ProcessState, Tail(p.log, 15, ""))
		case <-ctx.Done():
			p.Kill()
			return fmt.Errorf("%s did not become ready: %w\n%s", p.name(), err, Tail(p.log, 15, ""))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func get(ctx context.Context, client *http.Client, url string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, resp.Status)
	}
	return nil
}

// Tail returns the last lines of a log that contain the given text.
func Tail(log string, lines int, containing string) string {
	data, err := os.ReadFile(log)
	if err != nil {
		return err.Error()
	}
	var kept [][]byte
	for line := range bytes.Lines(data) {
		if bytes.Contains(line, []byte(containing)) {
			kept = append(kept, line)
		}
	}
	return string(bytes.Join(kept[max(0, len(kept)-lines):], nil))
}
