package userdata

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const defaultBindPort = 6443

var (
	kubeadmCommand    = regexp.MustCompile(`\bkubeadm (init|join)\b.* --config[ =](\S+)`)
	documentSeparator = regexp.MustCompile(`(?m)^---\s*$`)
	// systemd removes quotes when it splits the flags that kubeadm wrote for the kubelet.
	unquote = strings.NewReplacer(`'`, "", `"`, "")
)

// Kubeadm is what a guest's kubeadm configuration asks for.
type Kubeadm struct {
	// Cluster is set for kubeadm init, and nil for kubeadm join.
	Cluster      *ClusterConfiguration
	ControlPlane bool
	// Endpoint is the control plane's host and port.
	Endpoint string
	// BindPort is where a control plane machine's API server listens.
	BindPort int
	// Token and CAPins authenticate a joining machine and the cluster to each other.
	Token  string
	CAPins []string
	// NodeName is empty if the Node takes the hostname.
	NodeName     string
	Taints       []corev1.Taint
	KubeletFlags map[string]string
}

// ClusterConfiguration is kubeadm's document of that kind.
type ClusterConfiguration struct {
	YAML                 string `json:"-"`
	ControlPlaneEndpoint string `json:"controlPlaneEndpoint"`
	KubernetesVersion    string `json:"kubernetesVersion"`
	Etcd                 struct {
		External *struct{} `json:"external"`
	} `json:"etcd"`
}

type apiEndpoint struct {
	BindPort int `json:"bindPort"`
}

// nodeConfiguration covers both InitConfiguration and JoinConfiguration.
type nodeConfiguration struct {
	NodeRegistration struct {
		Name             string         `json:"name"`
		Taints           []corev1.Taint `json:"taints"`
		KubeletExtraArgs flags          `json:"kubeletExtraArgs"`
	} `json:"nodeRegistration"`
	LocalAPIEndpoint apiEndpoint `json:"localAPIEndpoint"`
	ControlPlane     *struct {
		LocalAPIEndpoint apiEndpoint `json:"localAPIEndpoint"`
	} `json:"controlPlane"`
	Discovery struct {
		BootstrapToken struct {
			Token             string   `json:"token"`
			APIServerEndpoint string   `json:"apiServerEndpoint"`
			CACertHashes      []string `json:"caCertHashes"`
		} `json:"bootstrapToken"`
	} `json:"discovery"`
}

// flags is a map in kubeadm's v1beta3 and a list in v1beta4.
type flags map[string]string

func (f *flags) UnmarshalJSON(data []byte) error {
	var list []struct{ Name, Value string }
	if json.Unmarshal(data, &list) != nil {
		return json.Unmarshal(data, (*map[string]string)(f))
	}
	*f = flags{}
	for _, flag := range list {
		(*f)[flag.Name] = flag.Value
	}
	return nil
}

func findKubeadm(script string, files map[string][]byte) (*Kubeadm, error) {
	match := kubeadmCommand.FindStringSubmatch(script)
	if match == nil {
		return nil, nil
	}
	verb, path := match[1], match[2]
	config, err := parseKubeadm(string(files[path]), verb == "init")
	if err != nil {
		return nil, fmt.Errorf("kubeadm %s --config %s: %w", verb, path, err)
	}
	return config, nil
}

func parseKubeadm(text string, init bool) (*Kubeadm, error) {
	documents := map[string]string{}
	for _, document := range documentSeparator.Split(text, -1) {
		var header struct{ Kind string }
		if err := yaml.Unmarshal([]byte(document), &header); err != nil {
			return nil, err
		}
		documents[header.Kind] = strings.TrimLeft(document, "\n")
	}
	kind := "JoinConfiguration"
	if init {
		kind = "InitConfiguration"
	}
	if documents[kind] == "" {
		return nil, fmt.Errorf("found no %s", kind)
	}
	var node nodeConfiguration
	if err := yaml.Unmarshal([]byte(documents[kind]), &node); err != nil {
		return nil, err
	}

	k := node.kubeadm()
	if init {
		k.Cluster = &ClusterConfiguration{YAML: documents["ClusterConfiguration"]}
		if err := yaml.Unmarshal([]byte(k.Cluster.YAML), k.Cluster); err != nil {
			return nil, err
		}
		k.ControlPlane, k.Endpoint = true, k.Cluster.ControlPlaneEndpoint
	}
	// An empty list, unlike an absent one, asks for no taint.
	if k.ControlPlane && k.Taints == nil {
		k.Taints = []corev1.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}}
	}
	return k, nil
}

func (n nodeConfiguration) kubeadm() *Kubeadm {
	k := &Kubeadm{
		ControlPlane: n.ControlPlane != nil,
		Endpoint:     n.Discovery.BootstrapToken.APIServerEndpoint,
		BindPort:     n.LocalAPIEndpoint.BindPort,
		Token:        n.Discovery.BootstrapToken.Token,
		CAPins:       n.Discovery.BootstrapToken.CACertHashes,
		NodeName:     n.NodeRegistration.Name,
		Taints:       n.NodeRegistration.Taints,
		KubeletFlags: map[string]string{},
	}
	if n.ControlPlane != nil {
		k.BindPort = n.ControlPlane.LocalAPIEndpoint.BindPort
	}
	if k.BindPort == 0 {
		k.BindPort = defaultBindPort
	}
	for name, value := range n.NodeRegistration.KubeletExtraArgs {
		k.KubeletFlags[name] = unquote.Replace(value)
	}
	return k
}
