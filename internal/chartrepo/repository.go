package chartrepo

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/address"
	"github.com/helmoperator/helm-operator/internal/values"
	"github.com/helmoperator/helm-operator/internal/web"
)

// DockerConfigKey holds a pull Secret's logins, each for a host that it names.
const DockerConfigKey = ".dockerconfigjson"

// Repository is a Helm repository or an OCI registry, and the credentials for
// it. Those that differ in either share no index and no cached chart.
type Repository struct {
	url         *url.URL
	credentials web.Credentials
	id          string
}

// ID is derived from the credentials, so it is not for display.
func (r Repository) ID() string { return r.id }

// String is the URL without credentials.
func (r Repository) String() string { return address.Display(r.url) }

// Secrets lists what must not appear in a message.
func (r Repository) Secrets() []string { return []string{r.credentials.Password, r.credentials.Token} }

// Repository reads a URL, or the @name of an imported repository. Credentials
// come from the Secret's data if that has any, else from the URL or the imports.
func (c *Client) Repository(location string, secret map[string][]byte) (Repository, error) {
	entry, err := c.imported(location)
	if err != nil {
		return Repository{}, err
	}
	r := Repository{}
	if r.url, err = address.Repository(entry.URL); err != nil {
		return Repository{}, err
	}
	if r.credentials, err = fromSecret(secret, r.url); err != nil {
		return Repository{}, err
	}
	if web.Fingerprint(r.credentials) == web.Fingerprint(web.Credentials{}) {
		if r.credentials, err = fromImport(entry); err != nil {
			return Repository{}, fmt.Errorf("the imported repository %s: %w", entry.Name, err)
		}
	}
	if user := r.url.User; user != nil && r.credentials.Username == "" {
		r.credentials.Username = user.Username()
		r.credentials.Password, _ = user.Password()
	}
	r.url.User = nil
	r.id = web.Fingerprint(r.url.String(), r.credentials)
	return r, nil
}

// imported finds a location among the imports, or makes an entry of its URL.
func (c *Client) imported(location string) (*repo.Entry, error) {
	entries, err := c.readImports()
	if err != nil {
		return nil, err
	}
	name, byName := strings.CutPrefix(location, "@")
	if !byName {
		name, byName = strings.CutPrefix(location, "alias:")
	}
	i := slices.IndexFunc(entries, func(entry *repo.Entry) bool {
		if byName {
			return entry.Name == name
		}
		return strings.TrimRight(entry.URL, "/") == strings.TrimRight(location, "/")
	})
	switch {
	case i >= 0 && c.options.WithholdImportedCredentials:
		u, err := address.Repository(entries[i].URL)
		if err != nil {
			return nil, err
		}
		return &repo.Entry{Name: entries[i].Name, URL: address.Display(u), CAFile: entries[i].CAFile, InsecureSkipTLSverify: entries[i].InsecureSkipTLSverify}, nil
	case i >= 0:
		return entries[i], nil
	case byName:
		return nil, fmt.Errorf("no repository named %q is imported: write its URL, or add it to the file of --helm-repository-import", name)
	}
	return &repo.Entry{URL: location}, nil
}

// readImports reads the files each time, so that a rotation needs no restart.
func (c *Client) readImports() ([]*repo.Entry, error) {
	var entries []*repo.Entry
	for _, name := range c.options.Imports {
		text, err := os.ReadFile(name)
		if err == nil {
			text = values.Text(text)
			err = values.Check(text)
		}
		var file repo.File
		if err == nil && yaml.Unmarshal(text, &file) != nil {
			err = errors.New("it is not a Helm repositories.yaml")
		}
		if err != nil {
			return nil, fmt.Errorf("--helm-repository-import %s: %w", name, err)
		}
		entries = append(entries, file.Repositories...)
	}
	return slices.DeleteFunc(entries, func(entry *repo.Entry) bool { return entry == nil }), nil
}

func fromImport(entry *repo.Entry) (web.Credentials, error) {
	credentials := web.Credentials{
		Username: entry.Username, Password: entry.Password, SkipVerify: entry.InsecureSkipTLSverify, AnyOrigin: entry.PassCredentialsAll,
	}
	read := func(file string) ([]byte, error) {
		if file == "" {
			return nil, nil
		}
		return os.ReadFile(file)
	}
	var caErr, certErr, keyErr error
	credentials.CA, caErr = read(entry.CAFile)
	credentials.Cert, certErr = read(entry.CertFile)
	credentials.Key, keyErr = read(entry.KeyFile)
	return credentials, errors.Join(caErr, certErr, keyErr)
}

func fromSecret(secret map[string][]byte, u *url.URL) (credentials web.Credentials, err error) {
	first := func(keys ...string) []byte {
		for _, key := range keys {
			if len(secret[key]) > 0 {
				return secret[key]
			}
		}
		return nil
	}
	line := func(key string) string { return strings.TrimRight(string(secret[key]), "\r\n") }
	credentials = web.Credentials{
		Username: line("username"), Password: line("password"),
		CA: first("ca.crt", "caFile"), Cert: first("tls.crt", "certFile"), Key: first("tls.key", "keyFile"),
	}
	// It names only a host, and a chart could name that host with http://.
	exposed := u.Scheme == "http" && !web.IsLoopback(u.Hostname())
	if config := secret[DockerConfigKey]; config != nil && credentials.Username == "" && !exposed {
		credentials.Username, credentials.Password, err = dockerLogin(config, u.Host)
	}
	return credentials, err
}

// dockerLogin finds a host's entry. It runs no credential helper.
func dockerLogin(config []byte, host string) (username, password string, err error) {
	var parsed struct {
		Auths map[string]struct{ Auth, Username, Password string }
	}
	if json.Unmarshal(values.Text(config), &parsed) != nil {
		return "", "", errors.New("the Secret's " + DockerConfigKey + " is not valid JSON")
	}
	for _, server := range slices.Sorted(maps.Keys(parsed.Auths)) {
		if registryHost(server) != registryHost(host) {
			continue
		}
		login := parsed.Auths[server]
		pair, _ := base64.StdEncoding.DecodeString(login.Auth) // Without it, the other two fields serve.
		username, password, _ = strings.Cut(string(pair), ":")
		return cmp.Or(login.Username, username), cmp.Or(login.Password, password), nil
	}
	return "", "", nil
}

// registryHost reduces the ways in which a Docker configuration names a registry.
func registryHost(server string) string {
	if _, rest, hasScheme := strings.Cut(server, "://"); hasScheme {
		server = rest
	}
	host, _, _ := strings.Cut(strings.ToLower(server), "/")
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		return "docker.io"
	}
	return host
}
