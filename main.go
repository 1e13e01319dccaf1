// The manager of the Cluster API infrastructure provider for Apache CloudStack.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/pflag"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
)

// version is set by the release build.
var version string

func main() {
	if err := run(ctrl.SetupSignalHandler(), os.Args[1:]); err != nil && !errors.Is(err, pflag.ErrHelp) {
		klog.Flush()
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	o, err := parseOptions(args, os.Getenv)
	if err != nil {
		return err
	}
	if o.printVersion {
		fmt.Println(build())
		return nil
	}
	if err := logsv1.ValidateAndApply(o.logs, nil); err != nil {
		return err
	}
	ctrl.SetLogger(klog.Background())

	mgr, err := newManager(o)
	if err != nil {
		return err
	}
	if err := addControllers(ctx, mgr, o); err != nil {
		return err
	}
	ctrl.Log.Info("Starting", "version", build(), "remediationDryRun", o.machine.DryRun)
	return mgr.Start(ctx)
}

// build describes this binary.
func build() string {
	name := version
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = info.Main.Version
	}
	return fmt.Sprintf("cluster-api-provider-cloudstack %s %s %s/%s", name, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
