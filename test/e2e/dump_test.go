package e2e_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/test/sandbox/process"
)

const maxDumpLine = 500

// dump writes what is needed to see why a spec failed, and saves the whole objects beside the logs.
func (s *scenario) dump(w io.Writer) {
	fmt.Fprintf(w, "\n=== Namespace %s; logs in %s\n", s.Namespace, s.Dir)
	s.dumpObjects(w)

	fmt.Fprintln(w, "=== Events")
	var events corev1.EventList
	if err := s.Client.List(ctx, &events, client.InNamespace(s.Namespace)); err != nil {
		fmt.Fprintln(w, err)
	}
	for _, event := range events.Items {
		if event.Type == corev1.EventTypeWarning {
			fmt.Fprintf(w, "%s %s: %s: %.*s\n", event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Reason, maxDumpLine, event.Message)
		}
	}

	fmt.Fprintf(w, "=== CloudStack\n%scalls: %v\n=== Guests\n", s.found.Diff(s.Cloud.Inventory()), s.Cloud.Counts())
	for _, g := range s.Cloud.Guests.All() {
		fmt.Fprintf(w, "%s (%s): booted %s, boots=%d up=%t node=%q error=%v\n",
			g.VM.Name, g.Role, g.VM.Booted.Format(time.TimeOnly), g.Boots, g.Up, g.Node, g.Err)
	}

	for _, name := range []string{"manager", sandbox.CoreManager, sandbox.ControlPlaneManager, sandbox.BootstrapManager} {
		lines := 5
		if name == "manager" {
			lines = 25
		}
		fmt.Fprintf(w, "=== %s\n", s.Log(name))
		for line := range strings.Lines(process.Tail(s.Log(name), lines, s.Namespace)) {
			fmt.Fprintf(w, "%.*s\n", maxDumpLine, strings.TrimSpace(line))
		}
	}
}

func (s *scenario) dumpObjects(w io.Writer) {
	objects, err := s.clusterObjects()
	if err != nil {
		fmt.Fprintln(w, err)
		return
	}
	for i := range objects {
		objects[i].SetManagedFields(nil)
		dumpConditions(w, &objects[i])
	}
	path := filepath.Join(s.Dir, s.Namespace+".yaml")
	text, err := yaml.Marshal(objects)
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		fmt.Fprintln(w, err)
		return
	}
	fmt.Fprintln(w, "The whole objects are in", path)
}

func dumpConditions(w io.Writer, object *unstructured.Unstructured) {
	fmt.Fprintf(w, "%s %s", object.GetKind(), object.GetName())
	if object.GetDeletionTimestamp() != nil {
		fmt.Fprintf(w, " (deleting, held by %v)", object.GetFinalizers())
	}
	fmt.Fprintln(w)

	var parsed struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &parsed); err != nil {
		fmt.Fprintln(w, err)
	}
	for _, c := range parsed.Status.Conditions {
		// Cluster API's healthy conditions have no message.
		if c.Message != "" {
			fmt.Fprintf(w, "    %s=%s %s: %.*s\n", c.Type, c.Status, c.Reason, maxDumpLine, strings.Join(strings.Fields(c.Message), " "))
		}
	}
}
