package guides

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/test/rig"
)

const (
	// gitHost is where the guides keep their repositories. A server on loopback takes its place.
	gitHost = "https://git.example.com/platform"
	// firstGuide makes the chart that the other guides take as given.
	firstGuide = "first-release.md"
)

// readOnly matches the commands that only look. A reader would run one again
// until the operator has caught up, and so does the test.
var readOnly = regexp.MustCompile(`^(helm-operator (why|get|history|rollout status)|kubectl get) `)

// site is what all guides share. Each has namespaces of its own in the cluster.
type site struct {
	cluster *rig.Cluster
	// binDir holds the programs that the guides call.
	binDir string
}

func TestGuides(t *testing.T) {
	pages, err := filepath.Glob(filepath.Join(rig.Root(), "docs", "guides", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	site := startSite(t)
	for _, page := range pages {
		name := filepath.Base(page)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := site.newReader(t)
			if name != firstGuide {
				r.follow(firstGuide, chartSteps(t))
			}
			steps := readGuide(t, name)
			r.follow(name, steps)
			checkFilesThatNoCommandReads(t, steps)
		})
	}
}

// startSite starts a control plane, and an operator with its default settings.
func startSite(t *testing.T) site {
	binDir := t.TempDir()
	binary, err := rig.BuildPlainOperator(binDir)
	require.NoError(t, err)
	for _, name := range []string{"kubectl", "helm"} {
		program, err := rig.Program(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(program, filepath.Join(binDir, name)))
	}

	cluster, err := rig.StartCluster(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(cluster.Stop)
	require.NoError(t, cluster.InstallCRD(t.Context()))
	require.NoError(t, cluster.StartKubelet(t.Context()))

	operator := &rig.Operator{Binary: binary, Kubeconfig: cluster.Kubeconfig, Dir: t.TempDir()}
	require.NoError(t, operator.Start(t.Context()))
	t.Cleanup(func() {
		operator.Terminate()
		if t.Failed() {
			t.Log("the operator's log:\n" + operator.Log())
		}
	})
	return site{cluster: cluster, binDir: binDir}
}

func readGuide(t *testing.T, name string) []step {
	page, err := os.ReadFile(filepath.Join(rig.Root(), "docs", "guides", name))
	require.NoError(t, err)
	steps, err := parseSteps(string(page))
	require.NoError(t, err, name)
	require.NotEmpty(t, steps, name)
	return steps
}

// chartSteps returns the start of the first guide, up to the push of its chart.
func chartSteps(t *testing.T) []step {
	steps := readGuide(t, firstGuide)
	push := slices.IndexFunc(steps, func(s step) bool { return strings.Contains(s.command, " push ") })
	require.NotEqual(t, -1, push, "%s pushes no chart", firstGuide)
	return steps[:push+1]
}

// reader follows a guide, with an empty folder and empty git repositories.
type reader struct {
	t      *testing.T
	shell  shell
	gitURL string
}

func (s site) newReader(t *testing.T) *reader {
	server, err := rig.NewGitServer(t.TempDir())
	require.NoError(t, err)
	server.Start()
	t.Cleanup(server.Stop)
	for _, name := range []string{"charts", "releases"} {
		repo, err := server.NewRepo(name)
		require.NoError(t, err)
		// Accept pushes without a login, as a bare repository would.
		for key, value := range map[string]string{"http.receivepack": "true", "receive.denyCurrentBranch": "ignore"} {
			_, err := repo.Git("config", key, value)
			require.NoError(t, err)
		}
	}

	home := t.TempDir()
	require.NoError(t, rig.Files{".gitconfig": "[user]\nname = reader\nemail = reader@example.com\n"}.Write(home))
	return &reader{t: t, gitURL: server.URL, shell: shell{
		dir: t.TempDir(), dirFile: filepath.Join(home, "pwd"),
		env: []string{"HOME=" + home, "KUBECONFIG=" + s.cluster.Kubeconfig, "PATH=" + s.binDir + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"},
	}}
}

func (r *reader) follow(page string, steps []step) {
	for i, step := range steps {
		showsExitCode := i+1 < len(steps) && steps[i+1].command == "echo $?"
		var err error
		switch {
		case step.fileName != "":
			err = rig.Files{step.fileName: strings.ReplaceAll(step.content, gitHost, r.gitURL)}.Write(r.shell.dir)
		case readOnly.MatchString(step.command):
			err = r.runUntilItMatches(step, showsExitCode)
		default:
			err = r.run(step, showsExitCode)
		}
		require.NoError(r.t, err, "%s:%d", page, step.line)
	}
}

func (r *reader) runUntilItMatches(step step, mayFail bool) error {
	return rig.Until(r.t.Context(), func() error {
		err := r.run(step, mayFail)
		if err != nil {
			// Each try starts a large program, so try less often than Until would.
			time.Sleep(500 * time.Millisecond)
		}
		return err
	})
}

// run runs a step's command, and compares the result with the guide.
func (r *reader) run(step step, mayFail bool) error {
	printed, err := r.shell.run(r.t.Context(), strings.ReplaceAll(step.command, gitHost, r.gitURL))
	printed = strings.ReplaceAll(printed, r.gitURL, gitHost)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", step.command, err)
	case r.shell.exitCode != 0 && !mayFail:
		return fmt.Errorf("%s exited with %d:\n%s", step.command, r.shell.exitCode, printed)
	case step.showsOutput && !outputMatches(step.output, printed):
		return fmt.Errorf("%s printed:\n%s\nThe guide shows:\n%s", step.command, printed, step.output)
	}
	return nil
}
