package mirror

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sshconfig "github.com/kevinburke/ssh_config"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/helmoperator/helm-operator/internal/values"
)

// Where Flux v1 kept its key, and where ssh looks by default.
var (
	systemIdentities = []string{"etc/fluxd/ssh/identity", "var/fluxd/keygen/identity"}
	homeIdentities   = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}
)

// sshTarget is a server, and the keys to meet it with.
type sshTarget struct {
	address string
	// knownAs is the host and port under which its key is looked up.
	knownAs string
	config  *ssh.ClientConfig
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
	host := cmp.Or(settings.host, remote.url.Hostname())
	target := &sshTarget{address: net.JoinHostPort(host, cmp.Or(remote.url.Port(), settings.port, "22")), hostKeysIn: settings.hostKeysIn}
	if target.knownAs = strings.ToLower(target.address); settings.keyAlias != "" {
		target.knownAs = net.JoinHostPort(settings.keyAlias, "22")
	}
	known, err := parseKnownHosts(settings.knownHosts, options.Dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", settings.hostKeysIn, err)
	}
	target.config = &ssh.ClientConfig{
		User: cmp.Or(remote.url.User.Username(), settings.user, "git"),
		Auth: []ssh.AuthMethod{ssh.PublicKeys(settings.signers...)},
		// Without these the server may offer a kind of key that is not on file.
		HostKeyAlgorithms: known.HostKeyAlgorithms(target.knownAs),
		HostKeyCallback:   known.HostKeyCallback(),
	}
	return target, nil
}

func sshSettingsFor(remote Remote, options Options) (*sshSettings, error) {
	if remote.auth == nil {
		return ownSSHSettings(remote.url.Hostname(), options)
	}
	signer, err := parseIdentity(remote.auth.Identity, remote.auth.Password)
	if err != nil {
		return nil, fmt.Errorf("the Secret's identity: %w", err)
	}
	return &sshSettings{signers: []ssh.Signer{signer}, knownHosts: remote.auth.KnownHosts, hostKeysIn: "the Secret's known_hosts"}, nil
}

func ownSSHSettings(host string, options Options) (*sshSettings, error) {
	text, err := readOwn(options.Home, ".ssh", "config")
	if err != nil {
		return nil, err
	}
	config, err := sshconfig.DecodeBytes(text)
	if err != nil {
		return nil, fmt.Errorf("the operator's ~/.ssh/config: %w", err)
	}
	all := func(key string) []string {
		found, _ := config.GetAll(host, key) // It fails only on an Include, which then adds nothing.
		return found
	}
	first := func(key string) string { return cmp.Or(all(key)...) }
	settings := &sshSettings{
		host: strings.ReplaceAll(first("HostName"), "%h", host), port: first("Port"), user: first("User"),
		keyAlias: first("HostKeyAlias"), hostKeysIn: "the operator's ~/.ssh/known_hosts",
	}
	hostFiles := append(strings.Fields(first("UserKnownHostsFile")), "~/.ssh/known_hosts", "etc/ssh/ssh_known_hosts")
	for _, file := range hostFiles {
		text, err := options.readKeyFile(file)
		if err != nil {
			return nil, err
		}
		settings.knownHosts = append(append(settings.knownHosts, text...), '\n')
	}
	settings.signers, err = options.readIdentities(slices.Concat(all("IdentityFile"), systemIdentities, homeIdentities))
	return settings, err
}

// readKeyFile reads a path that is absolute, under ~, or relative to Root.
func (o Options) readKeyFile(file string) ([]byte, error) {
	file = strings.Trim(file, `"`)
	if inHome, ok := strings.CutPrefix(file, "~/"); ok {
		return readOwn(o.Home, inHome)
	}
	if filepath.IsAbs(file) {
		return readOwn("/", file)
	}
	return readOwn(o.Root, file)
}

// readIdentities passes over a file that is unusable, if another is usable.
func (o Options) readIdentities(files []string) (signers []ssh.Signer, err error) {
	for _, file := range files {
		text, problem := o.readKeyFile(file)
		if problem == nil && len(text) > 0 {
			var signer ssh.Signer
			if signer, problem = parseIdentity(text, ""); problem == nil {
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
	text = values.Text(text)
	signer, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && passphrase != "" {
		return ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	}
	return signer, err
}

// parseKnownHosts goes through a file, which is all that the library reads.
func parseKnownHosts(text []byte, dir string) (*knownhosts.HostKeyDB, error) {
	file, err := os.CreateTemp(dir, "known_hosts")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(bytes.ReplaceAll(values.Text(text), []byte("\r"), nil))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	known, err := knownhosts.NewDB(file.Name())
	if err != nil {
		// The name differs each time, and would make the status differ too.
		return nil, errors.New(strings.NewReplacer(file.Name()+":", "", "knownhosts: ", "").Replace(err.Error()))
	}
	return known, nil
}

// explain turns a failed handshake into what to do about it.
func (t *sshTarget) explain(err error) error {
	host := knownhosts.Normalize(t.knownAs)
	switch {
	case knownhosts.IsHostKeyChanged(err):
		return fmt.Errorf("the host key of %s differs from the one in %s: find out why before you replace it", host, t.hostKeysIn)
	case knownhosts.IsHostUnknown(err):
		return fmt.Errorf("the host key of %s is unknown: add it to %s", host, t.hostKeysIn)
	case strings.Contains(err.Error(), "unable to authenticate"):
		return fmt.Errorf("the server accepts no key for the user %s: add the public key to the repository", t.config.User)
	}
	return err
}
