package mirror

import (
	"bytes"
	"errors"
	"net"
	"os"
	"strings"

	"github.com/skeema/knownhosts"

	"github.com/helmoperator/helm-operator/internal/base/cachedir"
	"github.com/helmoperator/helm-operator/internal/base/textfile"
)

// parseKnownHosts goes through a temporary file in dir, since the library reads
// nothing else. Like OpenSSH it passes over a line that it cannot read, and it
// fails only if no other is left.
func parseKnownHosts(text []byte, dir string) (*knownhosts.HostKeyDB, error) {
	file, err := cachedir.NewFile(dir, bytes.ReplaceAll(textfile.Decode(text), []byte("\r"), nil))
	if err != nil {
		return nil, err
	}
	defer os.Remove(file)
	known, err := knownhosts.NewDB(file)
	if err != nil {
		// Leave out the temporary file's name. It differs each time, and would have the same
		// failure rewrite a status each time.
		return nil, errors.New(strings.NewReplacer(file+": ", "", "knownhosts: ", "").Replace(err.Error()))
	}
	return known, nil
}

// nameOnFile returns the host and port under which to look up a server's key. As
// in OpenSSH, an entry without a port serves if there is none with the port.
func nameOnFile(known *knownhosts.HostKeyDB, address string) string {
	host, _, _ := net.SplitHostPort(address)
	withoutPort := net.JoinHostPort(host, "22")
	if len(known.HostKeys(address)) == 0 && len(known.HostKeys(withoutPort)) > 0 {
		return withoutPort
	}
	return address
}
