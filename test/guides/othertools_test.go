package guides

import (
	"errors"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/helmoperator/helm-operator/internal/server/notify"
	v1 "github.com/helmoperator/helm-operator/pkg/apis/helm.fluxcd.io/v1"
	"github.com/helmoperator/helm-operator/test/rig"
)

// filesForOtherTools are for Flux, Argo CD, GitHub, GitLab and an operator in a pod, which do not run here.
// Each is parsed, and must agree with the commands of its guide that did run.
var filesForOtherTools = map[string]func(t *testing.T, content string, steps []step){
	"flux.yaml":                       checkFlux,
	"argocd.yaml":                     checkArgoApplication,
	"health.yaml":                     checkArgoHealth,
	".github/workflows/releases.yaml": checkWorkflow,
	".github/workflows/preview.yaml":  checkWorkflow,
	".gitlab-ci.yml":                  checkGitLab,
	"operator-values.yaml":            checkNotificationValues,
}

// checkFilesThatNoCommandReads fails on a file that is neither used by a command nor checked here.
func checkFilesThatNoCommandReads(t *testing.T, steps []step) {
	for i, file := range steps {
		if check, known := filesForOtherTools[file.fileName]; known {
			check(t, file.content, steps)
		} else if file.fileName != "" {
			read := slices.ContainsFunc(steps[i:], func(s step) bool {
				words := strings.Fields(s.command)
				return slices.Contains(words, file.fileName) || slices.Contains(words, path.Dir(file.fileName))
			})
			require.True(t, read, "line %d: no command reads %s", file.line, file.fileName)
		}
	}
}

func checkFlux(t *testing.T, content string, steps []step) {
	type reference struct{ Kind, Name string }
	objects := documents[struct {
		Kind     string
		Metadata struct{ Name string }
		Spec     struct {
			URL, Path string
			Ref       struct{ Branch string }
			SourceRef reference
		}
	}](t, content)
	require.Len(t, objects, 2)
	repository, kustomization := objects[0], objects[1]
	require.Equal(t, reference{repository.Kind, repository.Metadata.Name}, kustomization.Spec.SourceRef)
	requirePushed(t, steps, repository.Spec.URL, repository.Spec.Ref.Branch, kustomization.Spec.Path)
}

func checkArgoApplication(t *testing.T, content string, steps []step) {
	source := documents[struct {
		Spec struct {
			Source struct{ RepoURL, TargetRevision, Path string }
		}
	}](t, content)[0].Spec.Source
	requirePushed(t, steps, source.RepoURL, source.TargetRevision, source.Path)
}

func checkArgoHealth(t *testing.T, content string, _ []step) {
	data := documents[struct{ Data map[string]string }](t, content)[0].Data
	script := data["resource.customizations.health."+v1.SchemeGroupVersion.Group+"_HelmRelease"]
	require.Contains(t, script, `condition.type == "`+string(v1.ConditionReady)+`"`)
}

func checkWorkflow(t *testing.T, content string, steps []step) {
	jobs := documents[struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}](t, content)[0].Jobs
	var commands []string
	for _, job := range jobs {
		for _, step := range job.Steps {
			commands = append(commands, step.Run)
		}
	}
	requireRan(t, steps, commands)
}

func checkGitLab(t *testing.T, content string, steps []step) {
	for _, job := range documents[map[string]struct{ Script []string }](t, content)[0] {
		requireRan(t, steps, job.Script)
	}
}

// requireRan fails unless the guide ran each script that a CI job runs. The job's target branch is main.
func requireRan(t *testing.T, steps []step, commands []string) {
	all := strings.NewReplacer(`"$GITHUB_BASE_REF"`, "main", `"$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"`, "main").Replace(strings.Join(commands, "\n"))
	scripts := regexp.MustCompile(`sh -e .+`).FindAllString(all, -1)
	require.NotEmpty(t, scripts)
	require.Subset(t, commandsOf(steps), scripts)
}

// requirePushed fails unless the guide pushed a folder to a branch of a repository.
func requirePushed(t *testing.T, steps []step, url, branch, folder string) {
	require.Subset(t, commandsOf(steps), []string{
		"git add " + path.Clean(folder), "git remote add origin " + url, "git push --set-upstream origin " + branch,
	})
}

func commandsOf(steps []step) (commands []string) {
	for _, step := range steps {
		commands = append(commands, step.command)
	}
	return commands
}

func documents[T any](t *testing.T, content string) (all []T) {
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(content))
	for {
		var document T
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		all = append(all, document)
	}
}

// checkNotificationValues has the chart mount the Secret that the guide has made, and the operator read the file in it.
func checkNotificationValues(t *testing.T, content string, steps []step) {
	config := steps[slices.IndexFunc(steps, func(s step) bool { return s.fileName == "notify.yaml" })]
	dir := t.TempDir()
	require.NoError(t, rig.Files{"values.yaml": content, config.fileName: config.content}.Write(dir))
	_, err := notify.ReadConfig(filepath.Join(dir, config.fileName))
	require.NoError(t, err)

	helm, err := rig.Program("helm")
	require.NoError(t, err)
	out, err := exec.Command(helm, "template", filepath.Join(rig.Root(), "chart", "helm-operator"), "--values", filepath.Join(dir, "values.yaml")).CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--notify-config=/etc/fluxd/notifications/"+config.fileName)
	mounted := regexp.MustCompile(`secretName: "?(\S*notif[^"\s]*)`).FindStringSubmatch(string(out))
	require.NotNil(t, mounted, "%s", out)
	require.True(t, slices.ContainsFunc(steps, func(s step) bool { return strings.Contains(s.command, "create secret generic "+mounted[1]+" ") }))
}
