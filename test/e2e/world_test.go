package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// chartPath is where each test's repository holds the sample chart.
const chartPath = "charts/hello"

// world is one test's namespace, git server and operator.
type world struct {
	*require.Assertions
	t        *testing.T
	ctx      context.Context
	cluster  *rig.Cluster
	operator *rig.Operator
	ns       string
	git      *rig.GitServer
	repo     *rig.Repo
	// first is the repository's first commit.
	first string
}

// shared returns a world under the operator that most tests share.
func shared(t *testing.T) *world {
	t.Parallel()
	w := newWorld(t, sharedCluster)
	w.operator = sharedOperator
	w.showLogOnFailure(sharedOperator)
	return w
}

// private returns a world with an operator of its own, not yet started.
func private(t *testing.T, flags ...string) *world {
	t.Parallel()
	w := newWorld(t, privateCluster)
	w.operator = w.newOperator(append([]string{"--allow-namespace=" + w.ns, "--claim-namespace=" + w.ns}, flags...)...)
	return w
}

// isolated returns a world with a control plane of its own, without the CRD.
func isolated(t *testing.T, flags ...string) *world {
	t.Parallel()
	cluster, err := rig.StartCluster(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(cluster.Stop)
	w := newWorld(t, cluster)
	w.operator = w.newOperator(flags...)
	return w
}

func newWorld(t *testing.T, cluster *rig.Cluster) *world {
	w := &world{Assertions: require.New(t), t: t, ctx: t.Context(), cluster: cluster}
	w.ns = w.newNamespace()
	var err error
	w.git, err = rig.NewGitServer(t.TempDir())
	w.NoError(err)
	w.git.Start()
	t.Cleanup(w.git.Stop)
	w.repo, w.first = w.newRepo("charts", nil)
	return w
}

func uniqueName() string { return "t" + strings.ToLower(rand.Text()[:8]) }

func (w *world) newNamespace() string {
	name := uniqueName()
	w.create(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name))
	if w.cluster == sharedCluster {
		w.t.Cleanup(func() { w.suspendAll(name) })
	}
	return name
}

// suspendAll has the shared operator drop the releases of a test that has ended. It would
// otherwise retry them, and poll their stopped git server at each later test's push.
func (w *world) suspendAll(namespace string) {
	// The test's own context has ended by now.
	ctx := context.Background()
	for _, api := range []schema.GroupVersion{v1.SchemeGroupVersion, helmv2.GroupVersion} {
		helmReleases := w.cluster.Metadata.Resource(api.WithResource("helmreleases")).Namespace(namespace)
		list, err := helmReleases.List(ctx, metav1.ListOptions{})
		w.NoError(err)
		for _, hr := range list.Items {
			_, err := helmReleases.Patch(ctx, hr.Name, types.MergePatchType, []byte(`{"spec": {"suspend": true}}`), metav1.PatchOptions{})
			if !apierrors.IsNotFound(err) {
				w.NoError(err)
			}
		}
	}
}

// raced gives the world's own operator the binary with the race detector, which needs several
// times the processor time. It is for a test of concurrency that the shared operator never meets.
func (w *world) raced() *world {
	w.operator.Binary, w.operator.Env = racedBinary, append(w.operator.Env, racedGC)
	return w
}

// in returns the world as seen from another namespace.
func (w *world) in(namespace string) *world {
	other := *w
	other.ns = namespace
	return &other
}

func (w *world) newOperator(flags ...string) *rig.Operator {
	operator := &rig.Operator{
		Binary: plainBinary, Kubeconfig: w.cluster.Kubeconfig, Dir: w.t.TempDir(), Args: append(append([]string{}, quietFlags...), flags...),
	}
	w.showLogOnFailure(operator)
	w.t.Cleanup(func() {
		if operator.URL != "" {
			w.NoError(stopCleanly(operator))
		}
	})
	return operator
}

func (w *world) showLogOnFailure(operator *rig.Operator) {
	w.t.Cleanup(func() {
		if !w.t.Failed() || operator.Process == nil {
			return
		}
		var lines []string
		for line := range strings.Lines(operator.AllLogs()) {
			if operator != sharedOperator || strings.Contains(line, w.ns) {
				lines = append(lines, line)
			}
		}
		w.t.Log("the operator's log ends:\n" + strings.Join(lines[max(0, len(lines)-25):], ""))
	})
}

func (w *world) start() *world {
	w.t.Helper()
	w.NoError(w.operator.Start(w.ctx))
	return w
}

// throughProxy routes the world's own operator through a proxy.
func (w *world) throughProxy() *rig.Proxy {
	proxy, err := w.cluster.StartProxy(w.t.TempDir())
	w.NoError(err)
	// The operator has to stop first, and a cleanup registered now would not wait.
	w.t.Cleanup(func() {
		if w.operator.URL != "" {
			w.operator.Terminate()
		}
		proxy.Stop()
	})
	w.operator.Kubeconfig = proxy.Kubeconfig
	return proxy
}

// newRepo makes a repository with the sample chart, changed by the given files.
func (w *world) newRepo(name string, changes rig.Files) (*rig.Repo, string) {
	repo, err := w.git.NewRepo(name)
	w.NoError(err)
	commit, err := repo.Commit(rig.SampleChart().With(changes).Under(chartPath))
	w.NoError(err)
	return repo, commit
}

// commit changes files of the chart, and tells nobody.
func (w *world) commit(files rig.Files) string {
	w.t.Helper()
	return w.commitAt(chartPath, files)
}

func (w *world) commitAt(dir string, files rig.Files, args ...string) string {
	w.t.Helper()
	commit, err := w.repo.Commit(files.Under(dir), args...)
	w.NoError(err)
	return commit
}

// push is commit, followed by the call that a git host's webhook would make.
func (w *world) push(files rig.Files) string {
	w.t.Helper()
	commit := w.commit(files)
	w.NoError(w.operator.SyncGit())
	return commit
}

func (w *world) runGit(args ...string) string {
	w.t.Helper()
	out, err := w.repo.Git(args...)
	w.NoError(err)
	return out
}

// chartDir is the chart's folder in the work tree, for the Helm CLI.
func (w *world) chartDir() string { return filepath.Join(w.repo.Dir, chartPath) }

// defaults is the sample's values.yaml with another greeting.
func defaults(greeting string) rig.Files {
	return rig.Files{"values.yaml": strings.Replace(rig.SampleChart()["values.yaml"], "greeting: hello", "greeting: "+greeting, 1)}
}

func (w *world) kubectl(args ...string) string {
	w.t.Helper()
	out, err := w.cluster.Kubectl("", append([]string{"--namespace=" + w.ns}, args...)...)
	w.NoError(err)
	return out
}

func (w *world) helm(args ...string) string {
	w.t.Helper()
	out, err := w.cluster.Helm(append([]string{"--namespace=" + w.ns}, args...)...)
	w.NoError(err)
	return out
}

// until waits for check to return nil.
func (w *world) until(check func() error) {
	w.t.Helper()
	w.NoError(rig.UntilSparingly(w.ctx, check))
}

// becomes waits for read to return want.
func becomes[T any](w *world, what string, want T, read func() T) {
	w.t.Helper()
	w.until(func() error {
		if got := read(); fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("%s: got %v, want %v", what, got, want)
		}
		return nil
	})
}

func (w *world) mirrorFolders() int {
	count, err := w.operator.MirrorFolders()
	w.NoError(err)
	return count
}
