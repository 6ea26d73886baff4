package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// The image is not built in CI, so a new folder would break it unnoticed.
func TestTheImageGetsEveryFolderThatTheBinaryNeeds(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	folders := regexp.MustCompile(`(?m)^github.com/helmoperator/helm-operator/(\w+)`).FindAllSubmatch(packages, -1)
	require.NotEmpty(t, folders)
	for file, prefix := range map[string]string{"Dockerfile": "\nCOPY ", ".dockerignore": "\n!"} {
		text, err := os.ReadFile("../../" + file)
		require.NoError(t, err)
		for _, folder := range folders {
			require.Contains(t, string(text), prefix+string(folder[1]), file)
		}
	}
}
