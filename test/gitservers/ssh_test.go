package gitservers

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/helmoperator/helm-operator/internal/source/transport"
	"github.com/helmoperator/helm-operator/pkg/mirror"
	"github.com/helmoperator/helm-operator/test/rig"
)

func (f *fixture) sshKey(keyType, passphrase string) rig.SSHKey {
	key, err := rig.NewSSHKey(filepath.Join(f.t.TempDir(), "key"), keyType, passphrase)
	f.NoError(err)
	return key
}

func (f *fixture) startSSH(key rig.SSHKey) *rig.SSHServer {
	server, err := f.server.StartSSH(f.t.Context(), f.t.TempDir())
	f.NoError(err)
	f.t.Cleanup(server.Kill)
	f.NoError(server.Authorise(key))
	return server
}

func TestSSHWithASecret(t *testing.T) {
	f := newFixture(t)
	key, other := f.sshKey("rsa", "open sesame"), f.sshKey("ed25519", "")
	server := f.startSSH(key)
	url := server.URL(f.repo)
	secret := rig.Files{"identity": key.Private, "password": "open sesame", "known_hosts": server.KnownHosts}
	for name, text := range secret {
		secret[name] = strings.ReplaceAll(text, "\n", "\r\n")
	}
	follower := f.follow(url, secret, master)
	f.resolves(follower, f.first)
	f.resolves(follower, f.first)
	for i := range 3 {
		f.commit(rig.Files{"file": fmt.Sprint(i)})
		f.reads(follower, fmt.Sprint(i))
	}
	quoted, err := f.server.NewRepo("it's; $(odd)!")
	f.NoError(err)
	commit, err := quoted.Commit(nil)
	f.NoError(err)
	f.resolves(f.follow(server.URL(quoted), secret, master), commit)

	f.fails(f.follow(url+"-absent", secret, master), "does not appear to be a git repository")
	for cause, change := range map[string]rig.Files{
		"is unknown: add it to the Secret's known_hosts":   {"known_hosts": "elsewhere " + other.Public},
		"differs from the one in the Secret's known_hosts": {"known_hosts": "[127.0.0.1]:" + server.Port + " " + other.Public},
		"line 1: missing host pattern":                     {"known_hosts": "nonsense"},
		"accepts no key for the user":                      {"identity": other.Private},
		"passphrase protected":                             {"password": ""},
	} {
		f.fails(f.follow(url, secret.With(change), master), cause)
	}
	_, err = mirror.NewRemote(url, map[string][]byte{"identity": []byte(other.Private)})
	f.ErrorContains(err, "'known_hosts' is required")
}

func TestSSHWithTheOperatorsOwnFiles(t *testing.T) {
	f := newFixture(t)
	key := f.sshKey("ed25519", "")
	server := f.startSSH(key)
	home, root := f.options.Home, f.options.Root
	config := fmt.Sprintf("Host other\n  Port 1\nHost localhost\n  HostName 127.0.0.1\n  Port %s\n  User %s\n", server.Port, server.User)
	f.NoError(rig.Files{".ssh/config": config}.Write(home))
	follower := f.follow("localhost:repo", nil, master)
	f.fails(follower, "there is no SSH key")

	f.NoError(rig.Files{"etc/fluxd/ssh/identity": key.Private}.Write(root))
	f.fails(follower, "is unknown: add it to the operator's ~/.ssh/known_hosts")
	f.NoError(rig.Files{"etc/ssh/ssh_known_hosts": server.KnownHosts}.Write(root))
	f.resolves(follower, f.first)
	f.resolves(f.follow(server.User+"@localhost:repo.git", rig.Files{"username": "for", "password": "https"}, master), f.first)

	_, hostKey, _ := strings.Cut(server.KnownHosts, " ")
	f.NoError(rig.Files{"etc/ssh/ssh_known_hosts": "alias " + hostKey}.Write(root))
	config += "  HostKeyAlias alias\n"
	f.NoError(rig.Files{".ssh/config": config}.Write(home))
	f.resolves(follower, f.first)

	for _, place := range []struct{ dir, file string }{{root, "var/fluxd/keygen/identity"}, {home, ".ssh/for-this-host"}} {
		rotated := f.sshKey("ecdsa", "")
		f.NoError(server.Authorise(rotated))
		f.fails(follower, "accepts no key")
		f.NoError(rig.Files{place.file: rotated.Private}.Write(place.dir))
		f.NoError(rig.Files{".ssh/config": config + "  IdentityFile ~/.ssh/for-this-host\n"}.Write(home))
		f.resolves(follower, f.first)
	}
}

func TestSSHOutages(t *testing.T) {
	f := newFixture(t)
	key := f.sshKey("ed25519", "")
	server := f.startSSH(key)
	secret := rig.Files{"identity": key.Private, "known_hosts": server.KnownHosts}
	isOutage := func(url string, secret rig.Files) bool {
		_, err := f.follow(url, secret, master).Commit(t.Context(), time.Now())
		f.Error(err)
		return transport.IsOutage(err)
	}
	f.False(isOutage(server.URL(f.repo)+"-absent", secret))
	f.False(isOutage(server.URL(f.repo), secret.With(rig.Files{"identity": f.sshKey("ed25519", "").Private})))
	server.Kill()
	f.True(isOutage(server.URL(f.repo), secret))
}

func TestHostKeyOnFileWithoutThePort(t *testing.T) {
	f := newFixture(t)
	key := f.sshKey("ed25519", "")
	server := f.startSSH(key)
	withPort, hostKey, _ := strings.Cut(server.KnownHosts, " ")
	follow := func(knownHosts string) *mirror.Follower {
		return f.follow(server.URL(f.repo), rig.Files{"identity": key.Private, "known_hosts": knownHosts}, master)
	}
	f.resolves(follow("127.0.0.1 "+hostKey), f.first)
	f.resolves(follow("127.0.0.* "+hostKey), f.first)
	f.fails(follow("127.0.0.1 "+key.Public), "the host key of "+withPort+" is unknown")
	f.fails(follow("127.0.0.1 "+hostKey+withPort+" "+key.Public), "differs")
	f.fails(follow("127.0.0.1 "+hostKey+"@revoked * "+hostKey), "revoked")
	f.resolves(follow("nonsense\n127.0.0.1 "+hostKey), f.first)
}

func TestCacheFolderIsRemovedWhileInUseOverSSH(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "cache")
	f := newFixture(t, func(o *mirror.Options) { o.Dir = filepath.Join(cache, "mirrors") })
	key := f.sshKey("ed25519", "")
	server := f.startSSH(key)
	follower := f.follow(server.URL(f.repo), rig.Files{"identity": key.Private, "known_hosts": server.KnownHosts}, master)
	f.fetch(follower)
	f.NoError(os.RemoveAll(cache))
	f.commit(rig.Files{"file": "second"})
	f.reads(follower, "second")

	mirrors, err := os.ReadDir(f.options.Dir)
	f.NoError(err)
	f.Len(mirrors, 1)
	f.NoError(os.RemoveAll(filepath.Join(f.options.Dir, mirrors[0].Name())))
	f.reads(follower, "second")
}
