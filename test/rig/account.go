package rig

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// AsInProduction undoes the flags with which a Cluster saves processor time. One that has an Account needs them.
var AsInProduction = []string{
	"--enable-priority-and-fairness=true", "--max-requests-inflight=400", "--max-mutating-requests-inflight=200", "--etcd-count-metric-poll-period=1m",
}

// Account is an administrator whose requests the API server counts apart from
// all others, in flow schemas of its own. So are the web page's users whose group has its name.
type Account struct {
	Kubeconfig string
	Config     *rest.Config

	cluster *Cluster
	name    string
}

const accountManifest = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: %[1]s, namespace: kube-public}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: %[1]s, namespace: kube-public}, {kind: Group, name: "oidc:%[1]s"}]
`

const flowManifest = `---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: %[1]s-%[2]s}
spec:
  priorityLevelConfiguration: {name: exempt}
  matchingPrecedence: %[4]d
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {name: %[1]s, namespace: kube-public}}, {kind: Group, group: {name: "oidc:%[1]s"}}]
      resourceRules: [{verbs: [%[3]s], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}]
      nonResourceRules: [{verbs: [%[3]s], nonResourceURLs: ["*"]}]
`

// NewAccount returns once the API server counts the account's requests.
func (c *Cluster) NewAccount(ctx context.Context, name string) (*Account, error) {
	manifest := fmt.Sprintf(accountManifest, name) +
		fmt.Sprintf(flowManifest, name, "writes", "create, update, patch, delete, deletecollection", 10) + fmt.Sprintf(flowManifest, name, "reads", `"*"`, 11)
	if _, err := c.Kubectl("---"+manifest, "create", "-f", "-"); err != nil {
		return nil, err
	}
	token, err := c.Kubectl("", "create", "token", name, "--namespace=kube-public", "--duration=24h")
	if err != nil {
		return nil, err
	}
	a := &Account{cluster: c, name: name, Config: rest.CopyConfig(c.Config), Kubeconfig: filepath.Join(c.dir, name+".kubeconfig")}
	a.Config.BearerToken = strings.TrimSpace(token)
	clients, err := cluster.NewClients(a.Config)
	if err := errors.Join(err, WriteKubeconfig(a.Kubeconfig, a.Config)); err != nil {
		return nil, err
	}
	return a, Until(ctx, func() error {
		_, refusal := clients.Core.CoreV1().Namespaces().List(ctx, metav1.ListOptions{Limit: 1})
		if reads, _, err := a.Requests(ctx); err != nil || reads == 0 {
			return cmp.Or(err, errors.New("the flow schemas are not in effect"))
		}
		return refusal
	})
}

// Requests returns how many the API server has served for the account.
func (a *Account) Requests(ctx context.Context) (reads, writes float64, err error) {
	text, err := a.cluster.Core.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	count := func(kind string) float64 {
		_, rest, _ := bytes.Cut(text, fmt.Appendf(nil, `apiserver_flowcontrol_dispatched_requests_total{flow_schema="%s-%s",priority_level="exempt"} `, a.name, kind))
		value, _, _ := bytes.Cut(rest, []byte("\n"))
		number, _ := strconv.ParseFloat(string(value), 64) // A series appears with its first request.
		return number
	}
	return count("reads"), count("writes"), err
}
