package machine

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"

	infrav1 "github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/api/v1beta3"
	"github.com/clusterapiprovidercloudstack/cluster-api-provider-cloudstack/pkg/cloud"
)

func TestInstanceName(t *testing.T) {
	t.Parallel()
	g, long := NewWithT(t), strings.Repeat("a", 53)
	taken := map[string]bool{}
	for name, pattern := range map[string]string{
		"worker-1":              `^worker-1$`,
		"a-b":                   `^a-b$`,
		"a.b":                   `^a-b-[0-9a-f]{8}$`,
		"1st":                   `^vm-1st-[0-9a-f]{8}$`,
		long + "0123456789":     `^a{53}0123456789$`,
		long + "01234567890":    `^a{53}0-[0-9a-f]{8}$`,
		long + "01234567891":    `^a{53}0-[0-9a-f]{8}$`,
		long + ".example.local": `^a{53}-[0-9a-f]{8}$`,
	} {
		got := instanceName(name)
		g.Expect(got).To(MatchRegexp(pattern))
		g.Expect(validation.IsDNS1035Label(got)).To(BeEmpty())
		g.Expect(taken).NotTo(HaveKey(got))
		taken[got] = true
	}
}

func TestOwnDisk(t *testing.T) {
	t.Parallel()
	root := cloud.Volume{ID: "root", Name: "ROOT-7", Root: true}
	data := func(id, name, offering string) cloud.Volume {
		return cloud.Volume{ID: id, Name: name, DiskOfferingID: offering}
	}
	own := data("own", "DATA-7", "offering")
	for name, test := range map[string]struct {
		volumes []cloud.Volume
		want    string
	}{
		"among others":     {[]cloud.Volume{data("csi", "pvc-1", "offering"), own, root}, "own"},
		"another VM's":     {[]cloud.Volume{root, data("other", "DATA-77", "offering")}, ""},
		"another offering": {[]cloud.Volume{root, data("other", "DATA-7", "other")}, ""},
		"two of the name":  {[]cloud.Volume{root, own, data("copy", "DATA-7", "offering")}, ""},
		"no root disk":     {[]cloud.Volume{own}, ""},
		"a renamed root":   {[]cloud.Volume{{Name: "7", Root: true}, own}, ""},
	} {
		if got := ownDisk(test.volumes, "offering"); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
	if got := ownDisk([]cloud.Volume{root, data("other", "DATA-7", "")}, ""); got != "" {
		t.Errorf("with no offering known: got %q", got)
	}
}

func TestBornOf(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change func(*cloud.Instance)
		want   bool
	}{
		"as deployed":           {func(*cloud.Instance) {}, true},
		"with our tag":          {func(vm *cloud.Instance) { vm.Tags = map[string]string{infrav1.ClusterTag: "cluster"} }, true},
		"failed, without NICs":  {func(vm *cloud.Instance) { vm.State, vm.NICs = cloud.StateError, nil }, true},
		"running, without NICs": {func(vm *cloud.Instance) { vm.NICs = nil }, false},
		"with another's tag":    {func(vm *cloud.Instance) { vm.Tags = map[string]string{infrav1.ClusterTag: "other"} }, false},
		"there before":          {func(vm *cloud.Instance) { vm.ID = "namesake" }, false},
		"a longer name":         {func(vm *cloud.Instance) { vm.Name += "-2" }, false},
		"another display name":  {func(vm *cloud.Instance) { vm.DisplayName = "other" }, false},
		"another zone":          {func(vm *cloud.Instance) { vm.ZoneID = "other" }, false},
		"another default NIC":   {func(vm *cloud.Instance) { vm.NICs = append([]cloud.NIC{{NetworkID: "other"}}, vm.NICs...) }, false},
	} {
		vm := recordedVM("vm")
		if test.change(&vm); bornOf(intentRecord(), vm) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}
