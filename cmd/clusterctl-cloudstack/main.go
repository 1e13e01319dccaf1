// Command clusterctl-cloudstack is a clusterctl plugin that checks a manifest against CloudStack before it is applied.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/cmd/clusterctl-cloudstack/internal/check"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/cmd/clusterctl-cloudstack/internal/manifest"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/cmd/clusterctl-cloudstack/internal/plan"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

const (
	exitProblems = 1
	exitNotRun   = 2
)

// version is set with -ldflags.
var version string

var errProblems = errors.New("the check found problems")

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:               "clusterctl-cloudstack",
		Short:             "Tools of the Cluster API provider for Apache CloudStack",
		Annotations:       map[string]string{cobra.CommandDisplayNameAnnotation: "clusterctl cloudstack"},
		Version:           version,
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(version, build.Main.Version)
	}
	root.AddCommand(checkCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errProblems):
		return exitProblems
	default:
		fmt.Fprintln(stderr, "error:", err)
		return exitNotRun
	}
}

type checkOptions struct {
	files     []string
	output    string
	timeout   time.Duration
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

func checkCommand() *cobra.Command {
	o := &checkOptions{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	o.rules.MigrationRules = nil // They would copy an old kubeconfig to its new place.
	command := &cobra.Command{
		Use:   "check -f FILE",
		Short: "Check a manifest against CloudStack, without changing anything",
		Long: "Check looks up the credentials, zones, networks, offerings, templates, key pairs and quota that a manifest needs.\n" +
			"An object that the manifest refers to but lacks, such as the Secret, is read from the management cluster.\n\n" +
			"It exits with 1 if it finds a problem, and with 2 if it cannot read its input.",
		Example: "  clusterctl cloudstack check -f cluster.yaml\n  clusterctl generate cluster demo | clusterctl cloudstack check -f - -f secret.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return o.run(command) },
	}
	flags := command.Flags()
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "a manifest, or - for standard input; may be repeated")
	flags.StringVarP(&o.output, "output", "o", "text", "text or json")
	flags.DurationVar(&o.timeout, "timeout", 2*time.Minute, "how long all lookups together may take")
	flags.StringVarP(&o.overrides.Context.Namespace, "namespace", "n", "", "the namespace of objects that name none (default: the kubeconfig's)")
	flags.StringVar(&o.rules.ExplicitPath, "kubeconfig", "", "the management cluster's kubeconfig (default: kubectl's)")
	flags.StringVar(&o.overrides.CurrentContext, "kubeconfig-context", "", "the context in the kubeconfig (default: the current one)")
	return command
}

func (o *checkOptions) run(command *cobra.Command) error {
	printReport, known := printers[o.output]
	switch {
	case !known:
		return fmt.Errorf("--output is %q; it can be text or json", o.output)
	case len(o.files) == 0:
		return errors.New("name a manifest with -f FILE, or -f - for standard input")
	case o.timeout <= 0:
		return errors.New("--timeout must be more than zero")
	}
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(o.rules, &o.overrides)
	namespace, _, err := kubeconfig.Namespace()
	if err != nil && (o.rules.ExplicitPath != "" || o.overrides.CurrentContext != "") && !clientcmd.IsEmptyConfig(err) {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}

	var objects []*manifest.Object
	for _, file := range o.files {
		found, err := read(file, command.InOrStdin())
		if err != nil {
			return err
		}
		objects = append(objects, found...)
	}
	for _, object := range objects {
		object.Namespace = cmp.Or(object.Namespace, namespace, metav1.NamespaceDefault)
	}

	ctx, cancel := context.WithTimeout(command.Context(), o.timeout)
	defer cancel()
	report := check.Run(ctx, plan.NewStore(objects, management(kubeconfig)), cloud.NewConnector(cloud.Options{}))
	if err := printReport(command.OutOrStdout(), report); err != nil {
		return err
	}
	if report.Problems > 0 {
		return errProblems
	}
	return nil
}

func read(file string, stdin io.Reader) ([]*manifest.Object, error) {
	if file == "-" {
		return manifest.Read("<stdin>", stdin)
	}
	input, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	return manifest.Read(file, input)
}
