package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/helmoperator/helm-operator/internal/api/fluxv1"
	"github.com/helmoperator/helm-operator/internal/cluster"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
)

// Cluster is a real control plane. It has no nodes and no controllers.
type Cluster struct {
	*cluster.Clients
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string

	dir                  string
	address, etcdAddress string
	apiServerFlags       []string
	etcd, apiServer      *Process
}

// StartCluster starts etcd and kube-apiserver, with their files in dir. Any
// flags are added to those of the API server.
func StartCluster(ctx context.Context, dir string, apiServerFlags ...string) (_ *Cluster, err error) {
	c := &Cluster{dir: dir, apiServerFlags: apiServerFlags, Kubeconfig: filepath.Join(dir, "kubeconfig")}
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	c.address, err = FreeAddress()
	if err != nil {
		return nil, err
	}
	if err := c.writeCredentials(); err != nil {
		return nil, err
	}
	if err := c.startEtcd(); err != nil {
		return nil, err
	}
	return c, c.StartAPIServer(ctx)
}

// HelmReleases returns the client for a namespace; "" means all of them.
func (c *Cluster) HelmReleases(namespace string) fluxv1.Client {
	return fluxv1.HelmReleases(c.Clients, namespace)
}

// FindHelmRelease returns nil if there is none.
func (c *Cluster) FindHelmRelease(ctx context.Context, key types.NamespacedName) (*v1.HelmRelease, error) {
	return fluxv1.Find(ctx, c.Clients, key)
}

// CheckServed fails until the cluster serves the HelmReleases of Flux v1.
func (c *Cluster) CheckServed(ctx context.Context) error {
	return fluxv1.NewReader(c.Clients).CheckServed(ctx, "the CRD is not served yet")
}

func (c *Cluster) writeCredentials() error {
	token := rand.Text()
	certificate, key, certErr := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	accountKey, keyErr := keyutil.MakeEllipticPrivateKeyPEM()
	files := Files{
		"tls.crt": string(certificate), "tls.key": string(key), "accounts.key": string(accountKey),
		"tokens.csv": token + ",admin,admin,system:masters\n",
	}
	if err := errors.Join(certErr, keyErr, os.MkdirAll(c.dir, 0o700), files.Write(c.dir)); err != nil {
		return err
	}
	config := &rest.Config{
		Host: "https://" + c.address, BearerToken: token, QPS: -1, WarningHandler: rest.NoWarnings{},
		TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
	}
	var err error
	c.Clients, err = cluster.NewClients(config)
	return errors.Join(err, WriteKubeconfig(c.Kubeconfig, config))
}

// WriteKubeconfig saves a server, its CA and a token.
func WriteKubeconfig(file string, config *rest.Config) error {
	const name = "local"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, file)
}

func (c *Cluster) startEtcd() (err error) {
	c.etcdAddress, err = FreeAddress()
	if err != nil {
		return err
	}
	peer, err := FreeAddress()
	if err != nil {
		return err
	}
	c.etcd, err = c.start("etcd", "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls=http://"+c.etcdAddress, "--advertise-client-urls=http://"+c.etcdAddress,
		"--listen-peer-urls=http://"+peer, "--initial-advertise-peer-urls=http://"+peer, "--initial-cluster=default=http://"+peer)
	return err
}

// StartAPIServer starts the API server, at the same address each time.
func (c *Cluster) StartAPIServer(ctx context.Context) (err error) {
	_, port, _ := net.SplitHostPort(c.address)
	c.apiServer, err = c.start("kube-apiserver", append([]string{
		"--etcd-servers=http://" + c.etcdAddress, "--secure-port=" + port, "--cert-dir=.",
		"--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=https://" + c.address,
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		// No controller makes the default accounts that this plugin asks for.
		"--disable-admission-plugins=ServiceAccount",
		// These keep every address that the server might dial on this machine.
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--enable-aggregator-routing", "--service-cluster-ip-range=127.96.0.0/16", "--kubelet-preferred-address-types=InternalIP",
		// These save processor time. AsInProduction undoes them.
		"--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0", "--etcd-count-metric-poll-period=0",
	}, c.apiServerFlags...)...)
	if err != nil {
		return err
	}
	return c.apiServer.Await(ctx, func() error {
		return c.Core.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
}

// CPU returns the processor time that the API server and etcd have used.
func (c *Cluster) CPU() (time.Duration, error) {
	server, serverErr := c.apiServer.CPU()
	etcd, etcdErr := c.etcd.CPU()
	return server + etcd, errors.Join(serverErr, etcdErr)
}

// KillAPIServer ends the API server as a crash would.
func (c *Cluster) KillAPIServer() { c.apiServer.Kill() }

func (c *Cluster) start(name string, args ...string) (*Process, error) {
	program, err := Program(name)
	if err != nil {
		return nil, err
	}
	command := exec.Command(program, args...)
	command.Dir = c.dir
	return StartProcess(command, filepath.Join(c.dir, name+".log"))
}

// Stop ends the control plane, if there is one.
func (c *Cluster) Stop() {
	if c == nil {
		return
	}
	for _, process := range []*Process{c.apiServer, c.etcd} {
		if process != nil {
			process.Kill()
		}
	}
}

// InstallCRD applies deploy/crds.yaml, as a user would.
func (c *Cluster) InstallCRD(ctx context.Context) error {
	if _, err := c.Kubectl("", "apply", "-f", filepath.Join(Root(), "deploy", "crds.yaml")); err != nil {
		return err
	}
	return Until(ctx, func() error { return c.CheckServed(ctx) })
}

// Kubectl runs kubectl against the cluster.
func (c *Cluster) Kubectl(stdin string, args ...string) (string, error) {
	return c.run("kubectl", stdin, args)
}

// Helm runs the Helm 3 CLI against the cluster.
func (c *Cluster) Helm(args ...string) (string, error) { return c.run("helm", "", args) }

func (c *Cluster) run(name, stdin string, args []string) (string, error) {
	program, err := Program(name)
	if err != nil {
		return "", err
	}
	command := c.Prepare(program, args...)
	command.Stdin = strings.NewReader(stdin)
	return output(command)
}
