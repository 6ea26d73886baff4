package render

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"k8s.io/apimachinery/pkg/version"

	"github.com/helmoperator/helm-operator/internal/model"
)

const (
	patience = time.Minute
	// endless allocates nothing, so only the limit on time can end it.
	endless = `{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}`
	// announce calls the request's Lookup, which tells a test that the chart is being rendered.
	announce = `{{ $_ := lookup "v1" "Secret" "" "a" }}`
)

var bothHelms = []model.HelmVersion{model.Helm3, model.Helm4}

// files is the content of a chart, by name.
type files map[string]string

// testChart counts how often it is loaded.
type testChart struct {
	files files
	loads atomic.Int32
}

func chartYAML(name, more string) string {
	return "apiVersion: v2\nversion: 1.0.0\nname: " + name + "\n" + more
}

// chartOf returns a chart, which is named shop unless the files say otherwise.
func chartOf(given files) *testChart {
	all := files{"Chart.yaml": chartYAML("shop", "")}
	maps.Copy(all, given)
	return &testChart{files: all}
}

// notes returns a chart whose only template is its notes, which need not be YAML.
func notes(template string) *testChart { return chartOf(files{"templates/NOTES.txt": template}) }

func (c *testChart) Digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.files)))
}

func (c *testChart) Load() (*chart.Chart, error) {
	c.loads.Add(1)
	var buffered []*loader.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		buffered = append(buffered, &loader.BufferedFile{Name: name, Data: []byte(c.files[name])})
	}
	return loader.LoadFiles(buffered)
}

func newRenderer(t testing.TB, options Options) *Renderer {
	r := New(options)
	t.Cleanup(r.Close)
	return r
}

// shared serves the tests that neither exceed a limit nor look at children, since a
// child is slow to start under the race detector.
var shared = New(Options{})

func install(t testing.TB, input Input) Request {
	t.Helper()
	resolved, err := Resolve(input)
	require.NoError(t, err)
	return Request{Resolved: resolved, Name: "web", Namespace: "team", Revision: 1, IsInstall: true, Capabilities: Capabilities{
		APIVersions: []string{"v1", "apps/v1"}, KubeVersion: version.Info{GitVersion: "v1.34.3", Major: "1", Minor: "34"},
	}}
}

func mustRender(t testing.TB, r *Renderer, request Request) *Result {
	t.Helper()
	result, err := r.Render(t.Context(), request)
	require.NoError(t, err)
	return result
}

func requireLimit(t *testing.T, err error, limits ...Limit) {
	t.Helper()
	var exceeded *LimitError
	require.ErrorAs(t, err, &exceeded)
	require.Contains(t, limits, exceeded.Limit)
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, time.Millisecond)
}

func (p *pool) idleChildren() (children []*process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, idle := range p.idle {
		children = append(children, idle.process)
	}
	return children
}

// jobs counts those that wait and those that run.
func (p *pool) jobs() (waiting, running int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiting), len(p.running)
}

// dispatchNow does what the next tick would, which a stopped clock may never bring.
func (p *pool) dispatchNow() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dispatch()
}
