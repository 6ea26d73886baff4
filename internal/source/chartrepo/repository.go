package chartrepo

import (
	"errors"
	"fmt"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/repo"
	"sigs.k8s.io/yaml"

	"github.com/helmoperator/helm-operator/internal/base/address"
	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/internal/source/values"
)

// DockerConfigKey holds a pull Secret's logins, each for a host that it names.
const DockerConfigKey = ".dockerconfigjson"

// Repository is a Helm repository or an OCI registry, and the credentials for
// it. Two that differ in URL or in credentials share no index and no cached chart.
type Repository struct {
	url         *url.URL
	credentials transport.Credentials
	// dockerConfig has the logins for the registries that an index may point to.
	dockerConfig []byte
	access       Access
	id           string
}

// ID is derived from the credentials, so it is not for display.
func (r Repository) ID() string { return r.id }

// String is the URL without credentials.
func (r Repository) String() string { return address.Display(r.url) }

// Secrets lists what must not appear in a message.
func (r Repository) Secrets() []string {
	return []string{r.credentials.Password, r.credentials.Token, r.credentials.RefreshToken}
}

// Repository reads a URL, or the @name of an imported repository. Credentials
// come from the Secret's data if that has any, else from the URL or the imports.
// A Docker configuration may have a login for just the named chart.
func (c *Client) Repository(location, chart string, secret map[string][]byte) (Repository, error) {
	entry, err := c.imported(location)
	if err != nil {
		return Repository{}, err
	}
	r := Repository{}
	r.url, err = address.Repository(entry.URL)
	if err != nil {
		return Repository{}, err
	}
	r.credentials, err = fromSecret(secret, r.url, chart)
	if err != nil {
		return Repository{}, err
	}
	if transport.Fingerprint(r.credentials) == transport.Fingerprint(transport.Credentials{}) {
		r.credentials, err = fromImport(entry)
		if err != nil {
			return Repository{}, fmt.Errorf("the imported repository %s: %w", entry.Name, err)
		}
	}
	if user := r.url.User; user != nil && r.credentials.Username == "" {
		r.credentials.Username = user.Username()
		r.credentials.Password, _ = user.Password()
	}
	r.url.User = nil
	if r.url.Scheme != "oci" {
		r.dockerConfig = secret[DockerConfigKey]
	}
	r.id = transport.Fingerprint(r.url.String(), r.credentials, r.dockerConfig)
	return r, nil
}

// bareName is the name of a repository without the @ that Helm wants before it.
var bareName = regexp.MustCompile(`^[\w-]+$`)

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
		return nil, fmt.Errorf("no repository named %q is imported: write its URL, or start the operator with "+
			"--helm-repository-import=v3:PATH, where PATH is a repositories.yaml that has the name", name)
	case bareName.MatchString(location):
		return nil, fmt.Errorf("the repository %q is not a URL: write its URL, or write \"@%[1]s\" and start the operator with "+
			"--helm-repository-import=v3:PATH, where PATH is a repositories.yaml that has the name", location)
	}
	return &repo.Entry{URL: location}, nil
}

// readImports reads the files each time, so that a rotation needs no restart.
func (c *Client) readImports() ([]*repo.Entry, error) {
	var entries []*repo.Entry
	for _, name := range c.options.Imports {
		text, err := os.ReadFile(name)
		if err == nil {
			text = textfile.Decode(text)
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

func fromImport(entry *repo.Entry) (transport.Credentials, error) {
	credentials := transport.Credentials{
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

func fromSecret(secret map[string][]byte, u *url.URL, chart string) (transport.Credentials, error) {
	first := func(keys ...string) []byte {
		for _, key := range keys {
			if len(secret[key]) > 0 {
				return secret[key]
			}
		}
		return nil
	}
	line := func(key string) string { return strings.TrimRight(string(secret[key]), "\r\n") }
	credentials := transport.Credentials{
		Username: line("username"), Password: line("password"),
		CA: first("ca.crt", "caFile"), Cert: first("tls.crt", "certFile"), Key: first("tls.key", "keyFile"),
	}
	// A Docker login names a host and no scheme. It must not be sent in clear because a chart
	// names that host with http://.
	exposed := u.Scheme == "http" && !transport.IsLoopback(u.Hostname())
	config := secret[DockerConfigKey]
	if config == nil || credentials.Username != "" || exposed {
		return credentials, nil
	}
	login, err := dockerLogin(config, u.Host, path.Join(u.Path, chart))
	credentials.Username, credentials.Password = login.Username, login.Password
	credentials.Token, credentials.RefreshToken = login.AccessToken, login.RefreshToken
	return credentials, err
}
