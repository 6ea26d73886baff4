package gitservers

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"

	"github.com/helmoperator/helm-operator/pkg/mirror"
	"github.com/helmoperator/helm-operator/test/rig"
)

// signPGP replaces the last commit with a signed one.
func (f *fixture) signPGP(key rig.PGPKey) {
	payload := f.git("cat-file", "commit", "HEAD") + "\n"
	var signature bytes.Buffer
	f.NoError(openpgp.ArmoredDetachSign(&signature, key.Entity, strings.NewReader(payload), nil))
	header := "\ngpgsig " + strings.ReplaceAll(signature.String(), "\n", "\n ")
	file := filepath.Join(f.t.TempDir(), "commit")
	f.NoError(os.WriteFile(file, []byte(strings.Replace(payload, "\n\n", header+"\n\n", 1)), 0o600))
	f.git("update-ref", "HEAD", f.git("hash-object", "-t", "commit", "-w", file))
}

func TestVerify(t *testing.T) {
	f := newFixture(t)
	trusted, stranger := f.sshKey("ed25519", ""), f.sshKey("ed25519", "")
	pgp, err := rig.NewPGPKey()
	f.NoError(err)
	keygen, err := rig.Program("ssh-keygen")
	f.NoError(err)
	f.git("config", "gpg.format", "ssh")
	f.git("config", "gpg.ssh.program", keygen)
	keys := []string{pgp.Public, "# comment\n" + trusted.Public + "\n"}
	verify := func(ref string, keys ...string) error {
		return mirror.Verify(f.fetch(f.follow(f.repo.URL, nil, mirror.Ref{Name: ref})), keys)
	}

	f.ErrorContains(verify("master", keys...), "is not signed")
	f.git("tag", "--local-user="+trusted.File, "--message=release", "v1")
	f.NoError(verify("v1", keys...))
	f.git("update-ref", "refs/tags/v9", "refs/tags/v1")
	f.ErrorContains(verify("v9", keys...), "is not signed")

	f.commit(nil, "--gpg-sign="+trusted.File)
	f.NoError(verify("master", keys...))
	f.commit(nil, "--gpg-sign="+stranger.File)
	f.ErrorContains(verify("master", keys...), "not by a key in spec.chart.verify.secretRef")

	f.commit(nil)
	f.signPGP(pgp)
	f.NoError(verify("master", keys...))
	f.ErrorContains(verify("master", trusted.Public), "not by a key")
}
