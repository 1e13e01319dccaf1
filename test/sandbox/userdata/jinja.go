package userdata

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	jinjaTag      = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)
	jinjaVariable = regexp.MustCompile(`^\{\{\s*((?:\w+\.)*)(\w+)\s*\}\}$`)
)

// scopes returns cloud-init's instance data for CloudStack. It has no ds.meta_data.hostname.
func (m Metadata) scopes() map[string]map[string]string {
	label, _, _ := strings.Cut(m.Hostname, ".")
	standard := map[string]string{"instance_id": m.InstanceID, "local_hostname": label, "availability_zone": m.Zone}
	return map[string]map[string]string{
		"":    standard,
		"v1.": standard,
		"ds.": {},
		"ds.meta_data.": {
			"instance_id":       m.InstanceID,
			"vm_id":             m.InstanceID,
			"local_hostname":    m.Hostname,
			"local_ipv4":        m.IP,
			"availability_zone": m.Zone,
			"service_offering":  m.Offering,
		},
	}
}

// renderJinja fills in plain variables. It refuses the rest of Jinja rather than guess.
func renderJinja(template string, metadata Metadata) (string, error) {
	scopes := metadata.scopes()
	var errs []error
	rendered := jinjaTag.ReplaceAllStringFunc(template, func(tag string) string {
		match := jinjaVariable.FindStringSubmatch(tag)
		if match == nil {
			errs = append(errs, fmt.Errorf("simulated guests render only plain variables, not %s", tag))
			return tag
		}
		scope, name := match[1], match[2]
		if scopes[scope] == nil {
			// Jinja tolerates an undefined name, but not an attribute of one.
			errs = append(errs, fmt.Errorf("rendering %s: %s is undefined", tag, strings.TrimSuffix(scope, ".")))
			return tag
		}
		if value, ok := scopes[scope][name]; ok {
			return value
		}
		return "CI_MISSING_JINJA_VAR/" + name
	})
	return rendered, errors.Join(errs...)
}
