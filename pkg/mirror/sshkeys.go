package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/helmoperator/helm-operator/internal/base/textfile"
	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// Where Flux v1 kept its key, and where ssh looks by default.
var (
	systemIdentities = []string{"etc/fluxd/ssh/identity", "var/fluxd/keygen/identity"}
	homeIdentities   = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}
)

// sshTarget is a server, the keys to log in with, and the host keys to expect.
type sshTarget struct {
	address string
	// knownAs is the host and port that its key belongs under, and nameOnFile those
	// under which it is looked up.
	knownAs, nameOnFile string
	config              *ssh.ClientConfig
	// hostKeysIn says, for messages, where its key belongs.
	hostKeysIn string
}

// sshSettings is what a Secret or the operator's files say about one host.
type sshSettings struct {
	host, port, user, keyAlias string
	signers                    []ssh.Signer
	knownHosts                 []byte
	hostKeysIn                 string
}

func sshTargetFor(remote Remote, options Options) (*sshTarget, error) {
	settings, err := sshSettingsFor(remote, options)
	if err != nil {
		return nil, err
	}
	known, err := parseKnownHosts(settings.knownHosts, options.Dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", settings.hostKeysIn, err)
	}
	host := cmp.Or(settings.host, remote.url.Hostname())
	target := &sshTarget{address: net.JoinHostPort(host, cmp.Or(remote.url.Port(), settings.port, "22")), hostKeysIn: settings.hostKeysIn}
	target.knownAs = strings.ToLower(target.address)
	if settings.keyAlias != "" {
		target.knownAs = net.JoinHostPort(settings.keyAlias, "22")
	}
	target.nameOnFile = nameOnFile(known, target.knownAs)
	target.config = &ssh.ClientConfig{
		User: cmp.Or(remote.url.User.Username(), settings.user, "git"),
		Auth: []ssh.AuthMethod{ssh.PublicKeys(settings.signers...)},
		// Without these the server may offer a kind of key that is not on file.
		HostKeyAlgorithms: known.HostKeyAlgorithms(target.nameOnFile),
		HostKeyCallback:   known.HostKeyCallback(),
	}
	return target, nil
}

func sshSettingsFor(remote Remote, options Options) (*sshSettings, error) {
	if remote.auth == nil {
		return ownSSHSettings(remote, options)
	}
	signer, err := parseIdentity(remote.auth.Identity, remote.auth.Password)
	if err != nil {
		return nil, fmt.Errorf("the Secret's identity: %w", err)
	}
	return &sshSettings{signers: []ssh.Signer{signer}, knownHosts: remote.auth.KnownHosts, hostKeysIn: "the Secret's known_hosts"}, nil
}

func ownSSHSettings(remote Remote, options Options) (*sshSettings, error) {
	config, err := readSSHConfig(options.Home, remote.url.Hostname(), remote.url.User.Username())
	if err != nil {
		return nil, err
	}
	settings := &sshSettings{
		host: config.hostName(), port: config.first("port"), user: config.user(),
		keyAlias: config.first("hostkeyalias"), hostKeysIn: "the operator's ~/.ssh/known_hosts",
	}
	for _, file := range slices.Concat(config.settings["userknownhostsfile"], []string{"~/.ssh/known_hosts", "etc/ssh/ssh_known_hosts"}) {
		text, err := options.readKeyFile(file)
		if err != nil {
			return nil, err
		}
		settings.knownHosts = append(append(settings.knownHosts, text...), '\n')
	}
	settings.signers, err = options.readIdentities(slices.Concat(config.settings["identityfile"], systemIdentities, homeIdentities))
	return settings, err
}

// readKeyFile reads a path that is absolute, under ~, or relative to Root.
func (o Options) readKeyFile(file string) ([]byte, error) {
	if inHome, ok := strings.CutPrefix(file, "~/"); ok {
		return readOwnIn(o.Home, inHome)
	}
	if filepath.IsAbs(file) {
		return readOwn(file)
	}
	return readOwnIn(o.Root, file)
}

// readIdentities passes over a file that is unusable, if another is usable.
func (o Options) readIdentities(files []string) (signers []ssh.Signer, err error) {
	for _, file := range files {
		text, problem := o.readKeyFile(file)
		if problem == nil && len(text) > 0 {
			var signer ssh.Signer
			signer, problem = parseIdentity(text, "")
			if problem == nil {
				signers = append(signers, signer)
			}
		}
		if problem != nil {
			err = errors.Join(err, fmt.Errorf("the operator's key %s: %w", file, problem))
		}
	}
	if len(signers) > 0 {
		return signers, nil
	}
	advice := "name a Secret with identity and known_hosts in spec.chart.secretRef"
	if o.Root != "" {
		advice += ", or mount one at /etc/fluxd/ssh/identity"
	}
	return nil, cmp.Or(err, errors.New("there is no SSH key: "+advice))
}

func parseIdentity(text []byte, passphrase string) (ssh.Signer, error) {
	text = textfile.Decode(text)
	signer, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && passphrase != "" {
		return ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	}
	return signer, err
}

// explain turns a failed handshake into what to do about it.
func (t *sshTarget) explain(err error) error {
	host := knownhosts.Normalize(t.knownAs)
	switch {
	case knownhosts.IsHostKeyChanged(err) && t.nameOnFile == t.knownAs:
		return fmt.Errorf("the host key of %s differs from the one in %s: find out why before you replace it", host, t.hostKeysIn)
	case knownhosts.IsHostUnknown(err), knownhosts.IsHostKeyChanged(err):
		// A key on file without the port may be that of another server on the same host.
		return fmt.Errorf("the host key of %s is unknown: add it to %s", host, t.hostKeysIn)
	case strings.Contains(err.Error(), "unable to authenticate"):
		return fmt.Errorf("the server accepts no key for the user %s: add the public key to the repository", t.config.User)
	case errors.Is(err, io.EOF):
		// This is how a load balancer with no server behind it hangs up.
		return transport.Outage(err)
	}
	return err
}
