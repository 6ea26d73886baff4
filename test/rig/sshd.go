package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
)

// SSHKey is a key pair that ssh-keygen made.
type SSHKey struct{ File, Private, Public string }

// NewSSHKey makes a key of a type such as "ed25519". The passphrase may be empty.
func NewSSHKey(file, keyType, passphrase string) (SSHKey, error) {
	keygen, err := Program("ssh-keygen")
	if err != nil {
		return SSHKey{}, err
	}
	if _, err := output(exec.Command(keygen, "-q", "-a", "1", "-t", keyType, "-N", passphrase, "-C", "", "-f", file)); err != nil {
		return SSHKey{}, err
	}
	private, privateErr := os.ReadFile(file)
	public, publicErr := os.ReadFile(file + ".pub")
	return SSHKey{File: file, Private: string(private), Public: strings.TrimSpace(string(public))}, errors.Join(privateErr, publicErr)
}

// SSHServer is OpenSSH's sshd. It lets the current user in, with the keys that
// were authorised, to run git and nothing else.
type SSHServer struct {
	*Process
	User, Port string
	// KnownHosts lists only the second of its two host keys, which a client gets
	// only by asking for that type.
	KnownHosts string

	dir string
}

// StartSSH serves the repositories of a GitServer, with its own files in dir.
func (s *GitServer) StartSSH(ctx context.Context, dir string) (*SSHServer, error) {
	sshd, programErr := Program("sshd")
	git, gitErr := exec.LookPath("git")
	me, userErr := user.Current()
	address, addressErr := FreeAddress()
	unlisted, unlistedErr := NewSSHKey(filepath.Join(dir, "host_ecdsa"), "ecdsa", "")
	listed, listedErr := NewSSHKey(filepath.Join(dir, "host_ed25519"), "ed25519", "")
	if err := errors.Join(programErr, gitErr, userErr, addressErr, unlistedErr, listedErr); err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(address)
	server := &SSHServer{User: me.Username, Port: port, KnownHosts: fmt.Sprintf("[127.0.0.1]:%s %s\n", port, listed.Public), dir: dir}
	config := Files{"authorized_keys": "", "sshd_config": strings.Join([]string{
		"ListenAddress " + address, "HostKey " + unlisted.File, "HostKey " + listed.File, "PidFile none",
		"AuthorizedKeysFile " + filepath.Join(dir, "authorized_keys"), "AuthenticationMethods publickey", "AllowUsers " + me.Username,
		"StrictModes no", "DisableForwarding yes", "PermitUserRC no", "PermitTTY no",
		// With this home the login shell finds none of the user's start-up files.
		"SetEnv HOME=" + dir,
		fmt.Sprintf(`ForceCommand cd '%s' && exec '%s' shell -c "$SSH_ORIGINAL_COMMAND"`, s.dir, git),
	}, "\n") + "\n"}
	err := config.Write(dir)
	if err == nil {
		server.Process, err = StartProcess(exec.Command(sshd, "-D", "-e", "-f", filepath.Join(dir, "sshd_config")), filepath.Join(dir, "sshd.log"))
	}
	if err != nil {
		return nil, err
	}
	return server, server.Await(ctx, func() error {
		if !strings.Contains(server.Log(), "Server listening") {
			return errors.New("sshd is not listening")
		}
		return nil
	})
}

// Authorise lets in the given key and no other.
func (s *SSHServer) Authorise(key SSHKey) error {
	return Files{"authorized_keys": key.Public + "\n"}.Write(s.dir)
}

// URL is a repository's address in the ssh:// form.
func (s *SSHServer) URL(repo *Repo) string {
	return fmt.Sprintf("ssh://%s@127.0.0.1:%s%s", s.User, s.Port, repo.GitDir)
}
