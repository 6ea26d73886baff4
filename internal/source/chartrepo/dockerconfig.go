package chartrepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/helmoperator/helm-operator/internal/base/textfile"
)

// dockerLogin finds the login for a chart's path on a host. It runs no credential
// helper. The entry is chosen here, because oras's store drops the paths and then
// keeps any one of a host's entries.
func dockerLogin(config []byte, host, chartPath string) (auth.Credential, error) {
	var parsed struct{ Auths map[string]json.RawMessage }
	if json.Unmarshal(textfile.Decode(config), &parsed) != nil {
		return auth.EmptyCredential, errors.New("the Secret's " + DockerConfigKey + " is not valid JSON")
	}
	server := serverFor(slices.Sorted(maps.Keys(parsed.Auths)), host, chartPath)
	if server == "" {
		return auth.EmptyCredential, nil
	}
	store, err := credentials.NewMemoryStoreFromDockerConfig(fmt.Appendf(nil, `{"auths": {"chosen": %s}}`, parsed.Auths[server]))
	if err != nil {
		// oras's error may quote the password.
		return auth.EmptyCredential, fmt.Errorf("the entry for %s in the Secret's %s cannot be read: its auth must be username:password in base64", host, DockerConfigKey)
	}
	return store.Get(context.Background(), "chosen")
}

// serverFor picks the entry with the longest path that the chart is under, as the
// kubelet does. Failing that it picks the host's first, since Helm ignores paths.
func serverFor(servers []string, host, chartPath string) (best string) {
	host, _ = splitServer(host)
	longest := 0
	for _, server := range servers {
		serverHost, prefix := splitServer(server)
		if serverHost != host {
			continue
		}
		if len(prefix) > longest && strings.HasPrefix(path.Clean("/"+chartPath)+"/", prefix) {
			best, longest = server, len(prefix)
		} else if best == "" {
			best = server
		}
	}
	return best
}

// splitServer reduces the ways in which a Docker configuration names a registry.
// The path starts and ends with a slash.
func splitServer(server string) (host, prefix string) {
	if _, rest, hasScheme := strings.Cut(server, "://"); hasScheme {
		server = rest
	}
	host, prefix, _ = strings.Cut(server, "/")
	host = strings.TrimSuffix(strings.ToLower(host), ":443")
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		host = "docker.io"
	}
	prefix = strings.TrimSuffix(path.Clean("/"+prefix), "/") + "/"
	// These name the version of the API, and no part of the registry.
	if strings.HasPrefix(prefix, "/v1/") || strings.HasPrefix(prefix, "/v2/") {
		prefix = prefix[len("/v1"):]
	}
	return host, prefix
}
