package chartrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"helm.sh/helm/v3/pkg/provenance"
	"sigs.k8s.io/yaml"
)

// Verify checks that a package's .prov file is signed by one of the keys, which
// are PGP key rings, and that it vouches for this archive under this name.
func (c *Client) Verify(ctx context.Context, p *Package, archive []byte, keys []string) error {
	download := c.provenanceFromIndex
	if p.url == "" {
		download = c.provenanceFromRegistry
	}
	signed, err := c.shareDownload(ctx, p.ID()+".prov", func(ctx context.Context) ([]byte, error) { return download(ctx, p) })
	if err != nil {
		return fmt.Errorf("fetching its .prov file: %w", err)
	}
	block, _ := clearsign.Decode(signed)
	if block == nil {
		return errors.New("its .prov file holds no signature")
	}
	if _, err := block.VerifySignature(keyRing(keys), nil); err != nil {
		return fmt.Errorf("its .prov file is not signed by a key in spec.chart.verify.secretRef: %w", err)
	}
	var sums provenance.SumCollection
	_, listing, _ := bytes.Cut(block.Plaintext, []byte("\n...\n"))
	file := fmt.Sprintf("%s-%s.tgz", p.Name, p.Version)
	if yaml.Unmarshal(listing, &sums) != nil || sums.Files[file] != digestOf(archive) {
		return fmt.Errorf("its .prov file does not vouch for this %s", file)
	}
	return nil
}

// keyRing passes over what is no PGP key: the Secret may hold SSH keys too.
func keyRing(keys []string) (ring openpgp.EntityList) {
	for _, key := range keys {
		entities, err := openpgp.ReadArmoredKeyRing(bytes.NewBufferString(key))
		if err != nil {
			entities, _ = openpgp.ReadKeyRing(bytes.NewBufferString(key))
		}
		ring = append(ring, entities...)
	}
	return ring
}
