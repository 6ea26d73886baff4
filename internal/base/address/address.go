package address

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"
)

var (
	// scpLike is git's short form for SSH: [user@]host:path.
	scpLike      = regexp.MustCompile(`^(?:([^@/:\[\]]+)@)?([A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:.]+\]):(.+)$`)
	defaultPorts = map[string]string{"http": "80", "https": "443", "ssh": "22", "oci": "443"}
)

// Git parses the URL of a git repository. For git@host:org/repo the path has
// no leading slash, as git sends none. Errors never quote the URL, which may
// hold a password.
func Git(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if strings.ContainsFunc(raw, unicode.IsControl) {
		return nil, errors.New("the git URL contains a control character")
	}
	if !strings.Contains(raw, "://") {
		return parseSCPLike(raw)
	}
	u, err := parse(raw, "git")
	if err != nil {
		return nil, err
	}
	switch u.Scheme {
	case "git+ssh", "ssh+git":
		u.Scheme = "ssh"
	case "http", "https", "ssh":
	default:
		// file:// above all: it would let a HelmRelease read the operator's disk.
		return nil, fmt.Errorf("git over %s:// is not supported: use https:// or ssh://", u.Scheme)
	}
	if u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the git URL needs a host, and cannot have a query or a fragment")
	}
	return u, nil
}

func parseSCPLike(raw string) (*url.URL, error) {
	parts := scpLike.FindStringSubmatch(raw)
	// An @ after the colon means that the "host" was a user with a password.
	if parts == nil || strings.Contains(parts[3], "@") {
		return nil, errors.New("the git URL must look like https://host/org/repo or git@host:org/repo")
	}
	u := &url.URL{Scheme: "ssh", Host: parts[2], Path: parts[3]}
	if parts[1] != "" {
		u.User = url.User(parts[1])
	}
	return u, nil
}

// Repository parses the URL of a Helm repository or an OCI registry.
func Repository(raw string) (*url.URL, error) {
	u, err := parse(strings.TrimSpace(raw), "repository")
	if err != nil {
		return nil, err
	}
	if (u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "oci") || u.Hostname() == "" {
		return nil, errors.New("the repository URL must start with https://, http:// or oci:// and name a host")
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")
	return u, nil
}

func parse(raw, kind string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || strings.ContainsFunc(u.Path, unicode.IsControl) || endsInPassword(u) {
		return nil, fmt.Errorf("the %s URL cannot be parsed: check its port, and percent-encode special characters", kind)
	}
	return u, nil
}

// endsInPassword finds a URL that parses only by chance, because an unencoded "#" or
// a leading "/" in its password ended the host early. Requests and messages would
// carry a part of that password.
func endsInPassword(u *url.URL) bool {
	return strings.Contains(u.Fragment, "@") || (strings.HasSuffix(u.Host, ":") && strings.Contains(u.Path, "@"))
}

// Display is a URL as messages show it: without credentials or query.
func Display(u *url.URL) string {
	if u.Scheme == "ssh" && u.Path != "" && !strings.HasPrefix(u.Path, "/") {
		return u.Host + ":" + u.Path
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// Canonical is "host/org/repo": the same for every spelling of one repository,
// whether it is reached over HTTPS or SSH.
func Canonical(u *url.URL) string {
	host := strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
	if port := u.Port(); port != "" && port != defaultPorts[u.Scheme] {
		host = net.JoinHostPort(host, port)
	}
	repo := strings.TrimSuffix(path.Clean("/"+u.Path), ".git")
	return host + strings.TrimSuffix(repo, "/")
}

// Path cleans a path inside a repository. The root is ".".
func Path(raw string) (string, error) {
	cleaned := path.Clean("./" + strings.TrimSpace(raw))
	if cleaned == ".." || strings.HasPrefix(cleaned, "../") {
		return "", fmt.Errorf("the path %q leaves the repository", raw)
	}
	if strings.ContainsFunc(cleaned, unicode.IsControl) {
		return "", fmt.Errorf("the path %q contains a control character", raw)
	}
	return cleaned, nil
}
