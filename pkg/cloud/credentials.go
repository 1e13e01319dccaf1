package cloud

import (
	"crypto/x509"
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

// The keys of a credentials Secret.
const (
	keyURL       = "api-url"
	keyAPIKey    = "api-key"
	keySecretKey = "secret-key"
	keyVerifySSL = "verify-ssl"
	keyCABundle  = "ca-bundle"
)

// Credentials say where a management server is and how to sign requests to it.
type Credentials struct {
	URL        string
	APIKey     string
	SecretKey  string
	SkipVerify bool
	// CABundle holds PEM certificates trusted beside the system's.
	CABundle string
}

// String keeps the keys out of formatted text.
func (c Credentials) String() string { return "credentials for " + c.URL }

// GoString keeps the keys out of %#v.
func (c Credentials) GoString() string { return c.String() }

// ParseCredentials reads the data of a Secret. Its errors are ErrInvalid. Errors and warnings name
// the key and never quote a value, which may be a secret pasted in the wrong place.
func ParseCredentials(data map[string][]byte) (credentials Credentials, warnings []string, err error) {
	value := func(key string) string { return strings.TrimSpace(string(data[key])) }
	for _, key := range []string{keyURL, keyAPIKey, keySecretKey} {
		if value(key) == "" {
			return Credentials{}, nil, errorf(ErrInvalid, "key %q is missing or empty", key)
		}
		if strings.ContainsFunc(value(key), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
			return Credentials{}, nil, errorf(ErrInvalid, "key %q has a space or a control character inside it", key)
		}
	}
	credentials = Credentials{
		URL:       strings.TrimRight(value(keyURL), "/"),
		APIKey:    value(keyAPIKey),
		SecretKey: value(keySecretKey),
		CABundle:  value(keyCABundle),
	}
	if err := checkURL(credentials.URL); err != nil {
		return Credentials{}, nil, err
	}
	if credentials.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(credentials.CABundle)) {
		return Credentials{}, nil, errorf(ErrInvalid, "key %q holds no PEM certificate", keyCABundle)
	}

	switch verify := value(keyVerifySSL); {
	case verify == "false":
		credentials.SkipVerify = true
		if credentials.CABundle != "" {
			warnings = append(warnings, fmt.Sprintf(`key %q has no effect while %q is "false"`, keyCABundle, keyVerifySSL))
		}
	case verify != "" && !strings.EqualFold(verify, "true"):
		warnings = append(warnings, fmt.Sprintf(`key %q is neither "true" nor exactly "false", so certificates are verified`, keyVerifySSL))
	}
	return credentials, warnings, nil
}

// checkURL admits only URLs that are safe to quote in a condition.
func checkURL(raw string) error {
	parsed, err := url.Parse(raw)
	if err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" {
		return errorf(ErrInvalid, "key %q is not an http or https URL such as https://cloud.example.com/client/api", keyURL)
	}
	if parsed.User != nil || strings.ContainsAny(raw, "?#") {
		return errorf(ErrInvalid, "key %q must not have a user name, a query or a fragment", keyURL)
	}
	return nil
}
