package mirror

import (
	"fmt"
	"strings"

	"github.com/fluxcd/pkg/git"
	"github.com/fluxcd/pkg/git/signature"
)

// Verify checks that a commit, or the tag that led to it, is signed by one of
// the keys. Each is an armoured PGP key ring, or SSH keys as in authorized_keys.
func Verify(commit *git.Commit, keys []string) error {
	problem := checkSignature(commit.Signature, commit.Encoded, keys)
	if problem == "" {
		return nil
	}
	// A tag's signature covers its name, so an old release cannot pose as a new one.
	if tag := commit.ReferencingTag; tag != nil && commit.Reference == tagPrefix+tag.Name {
		tagProblem := checkSignature(tag.Signature, tag.Encoded, keys)
		if tagProblem == "" {
			return nil
		}
		problem += fmt.Sprintf(", and its tag %s %s", tag.Name, tagProblem)
	}
	return fmt.Errorf("commit %.7s %s", commit.Hash.String(), problem)
}

// checkSignature returns what is wrong, or "".
func checkSignature(signed string, payload []byte, keys []string) string {
	if strings.TrimSpace(signed) == "" {
		return "is not signed"
	}
	verify := signature.VerifyPGPSignature
	if signature.IsSSHSignature(signed) {
		verify = signature.VerifySSHSignature
	}
	// One at a time, so that a key of the other kind spoils nothing.
	for _, key := range keys {
		if _, err := verify(signed, payload, key); err == nil {
			return ""
		}
	}
	return "is signed, but not by a key in spec.chart.verify.secretRef"
}
