package rig

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"k8s.io/client-go/util/keyutil"
)

// ClientCertificate is a certificate and key in PEM, and the configuration of a
// server that lets in nobody else.
type ClientCertificate struct {
	Cert, Key []byte
	Server    *tls.Config
}

// NewClientCertificate makes one that signs itself.
func NewClientCertificate() (ClientCertificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return ClientCertificate{}, err
	}
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(24 * time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	der, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	certPEM, trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), x509.NewCertPool()
	trusted.AppendCertsFromPEM(certPEM)
	return ClientCertificate{certPEM, keyPEM, &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted}}, errors.Join(certErr, keyErr)
}

// PGPKey is a signing key named "rig".
type PGPKey struct {
	*openpgp.Entity
	// Public is armoured, and SecretRing is what `helm package --keyring` reads.
	Public, SecretRing string
}

// NewPGPKey makes an RSA key, which every version of Helm can use.
func NewPGPKey() (PGPKey, error) {
	entity, err := openpgp.NewEntity("rig", "", "rig@example.com", nil)
	if err != nil {
		return PGPKey{}, err
	}
	var public, secret bytes.Buffer
	armoured, err := armor.Encode(&public, openpgp.PublicKeyType, nil)
	if err != nil {
		return PGPKey{}, err
	}
	err = errors.Join(entity.Serialize(armoured), armoured.Close(), entity.SerializePrivate(&secret, nil))
	return PGPKey{entity, public.String(), secret.String()}, err
}
