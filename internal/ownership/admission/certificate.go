package admission

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/keyutil"
)

const (
	lifetime = 90 * 24 * time.Hour
	// renewAhead leaves a month in which a renewal may keep failing.
	renewAhead = 30 * 24 * time.Hour
	// trustedKey holds the last certificate beside the new one, since another
	// process may serve it for a while yet.
	trustedKey = "ca.crt"
)

// Mounted returns the certificate in a folder. It reads the files for each
// connection, so that whoever renews them needs no restart.
func Mounted(dir string) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey))
	return &pair, err
}

// Issuer makes and renews the webhook's certificate, keeps it in a Secret, and
// has the webhook's configuration trust it.
type Issuer struct {
	Client kubernetes.Interface
	// Configuration names the ValidatingWebhookConfiguration, and the Secret too.
	Configuration string
	Namespace     string

	current atomic.Pointer[tls.Certificate]
}

// Certificate returns the one to serve.
func (i *Issuer) Certificate() (*tls.Certificate, error) {
	if current := i.current.Load(); current != nil {
		return current, nil
	}
	return nil, errors.New("there is no certificate yet")
}

// Ensure brings the Secret and the configuration in order, as of the given time.
func (i *Issuer) Ensure(ctx context.Context, now time.Time) error {
	configurations := i.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	configuration, err := configurations.Get(ctx, i.Configuration, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("there is no ValidatingWebhookConfiguration %s: apply deploy/admission.yaml", i.Configuration)
	} else if err != nil {
		return err
	}
	secret, pair, err := i.ensureSecret(ctx, hostsOf(configuration), now)
	if err != nil {
		return fmt.Errorf("keeping the certificate in Secret %s/%s: %w", i.Namespace, i.Configuration, err)
	}
	outdated := false
	for n := range configuration.Webhooks {
		bundle := &configuration.Webhooks[n].ClientConfig.CABundle
		outdated = outdated || !bytes.Equal(*bundle, secret.Data[trustedKey])
		*bundle = secret.Data[trustedKey]
	}
	if outdated {
		if _, err := configurations.Update(ctx, configuration, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	i.current.Store(pair)
	return nil
}

// hostsOf returns the names under which the API server calls the webhook.
func hostsOf(configuration *registrationv1.ValidatingWebhookConfiguration) (hosts []string) {
	for _, webhook := range configuration.Webhooks {
		if service := webhook.ClientConfig.Service; service != nil {
			hosts = append(hosts, service.Name+"."+service.Namespace+".svc")
		} else if u, err := url.Parse(*webhook.ClientConfig.URL); err == nil {
			hosts = append(hosts, u.Hostname())
		}
	}
	return slices.Compact(hosts)
}

func (i *Issuer) ensureSecret(ctx context.Context, hosts []string, now time.Time) (*corev1.Secret, *tls.Certificate, error) {
	secrets := i.Client.CoreV1().Secrets(i.Namespace)
	secret, err := secrets.Get(ctx, i.Configuration, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: i.Configuration}, Type: corev1.SecretTypeTLS}
	case err != nil:
		return nil, nil, err
	case secret.Type != corev1.SecretTypeTLS:
		return nil, nil, errors.New("a Secret of another type has that name")
	}
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	uncovered := func(host string) bool { return pair.Leaf.VerifyHostname(host) != nil }
	if err == nil && now.Add(renewAhead).Before(pair.Leaf.NotAfter) && !slices.ContainsFunc(hosts, uncovered) {
		return secret, &pair, nil
	}
	certificate, key, err := selfSigned(hosts, now)
	if err != nil {
		return nil, nil, err
	}
	secret.Data = map[string][]byte{
		corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key, trustedKey: slices.Concat(certificate, secret.Data[corev1.TLSCertKey]),
	}
	if secret.ResourceVersion == "" {
		secret, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	} else {
		secret, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, nil, err
	}
	pair, err = tls.X509KeyPair(certificate, key)
	return secret, &pair, err
}

func selfSigned(hosts []string, now time.Time) (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "helm-operator"}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	der, certErr := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key, errors.Join(certErr, keyErr)
}
