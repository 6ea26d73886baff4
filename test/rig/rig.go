package rig

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// Patience bounds every wait. It is long because it only matters on failure.
const Patience = 2 * time.Minute

// Root returns the folder that holds go.mod.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

// Program finds one of the programs that hack/tools.sh installs.
func Program(name string) (string, error) {
	dirs := []string{filepath.Join(Root(), ".cache", "bin")}
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		dirs = append([]string{assets}, dirs...)
	}
	for _, dir := range dirs {
		if found, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s is missing: make test installs it", name)
}

// output runs a command to its end. An error carries what it printed.
func output(command *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w: %s", strings.Join(command.Args, " "), err, stderr.String())
	}
	return stdout.String(), nil
}

// Until polls check until it returns nil, and otherwise returns its last error.
func Until(ctx context.Context, check func() error) error {
	return poll(ctx, 10*time.Millisecond, 250*time.Millisecond, check)
}

// UntilSparingly is Until with longer pauses. Where many tests run at once, their polls would
// otherwise be a third of what the API server has to do.
func UntilSparingly(ctx context.Context, check func() error) error {
	return poll(ctx, 120*time.Millisecond, 450*time.Millisecond, check)
}

func poll(ctx context.Context, firstPause, longestPause time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		err := check()
		if hopeless, ok := errors.AsType[Hopeless](err); ok {
			return hopeless.Err
		}
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", err)
		case <-time.After(pause):
		}
	}
}

// Hopeless is an error of a check that can no longer succeed. It ends Until at once.
type Hopeless struct{ Err error }

func (h Hopeless) Error() string { return h.Err.Error() }

// Files maps paths to contents.
type Files map[string]string

// With returns the files with others added or replaced.
func (f Files) With(more Files) Files {
	merged := Files{}
	maps.Copy(merged, f)
	maps.Copy(merged, more)
	return merged
}

// Under returns the files moved into a folder.
func (f Files) Under(dir string) Files {
	moved := Files{}
	for name, content := range f {
		moved[path.Join(dir, name)] = content
	}
	return moved
}

// Write puts the files on disk.
func (f Files) Write(dir string) error {
	for name, content := range f {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

//go:embed chart
var sample embed.FS

// SampleChart returns a chart of a Deployment and a ConfigMap, both named after
// the release. Its values are greeting, image and replicas.
func SampleChart() Files { return FilesIn(sample, "chart") }

// FilesIn returns the files of an embedded folder.
func FilesIn(embedded embed.FS, dir string) Files {
	files := Files{}
	_ = fs.WalkDir(embedded, dir, func(name string, _ fs.DirEntry, _ error) error { // Embedded files cannot fail.
		if content, err := embedded.ReadFile(name); err == nil {
			files[strings.TrimPrefix(name, dir+"/")] = string(content)
		}
		return nil
	})
	return files
}

// CRD defines a kind that accepts any content, and returns the CRD's name too.
func CRD(group, kind string) (name, manifest string) {
	plural := strings.ToLower(kind) + "s"
	name = plural + "." + group
	return name, fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %s
spec:
  group: %s
  scope: Namespaced
  names: {kind: %s, plural: %s}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, name, group, kind, plural)
}
