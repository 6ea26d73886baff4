package rig

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// HasRaceDetector reports whether this program was built with -race.
func HasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// BuildOperator builds the operator into dir, with the race detector if the
// caller has it.
func BuildOperator(dir string) (string, error) {
	if HasRaceDetector() {
		return BuildPlainOperator(dir, "-race")
	}
	return BuildPlainOperator(dir)
}

// BuildPlainOperator builds the operator with the tags with which it is shipped, and the
// given flags of go build.
func BuildPlainOperator(dir string, flags ...string) (string, error) {
	// Go does not link again if the file that it is to write is up to date, and linking takes longer
	// than many a test. So all callers build the same file, one at a time, and each takes a copy.
	kept := filepath.Join(Root(), ".cache", "operator", fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, flags))))
	if err := errors.Join(os.MkdirAll(filepath.Dir(kept), 0o755), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	lock := flock.New(kept + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	build := exec.Command("go", slices.Concat([]string{"build", "-tags=kustomize_disable_go_plugin_support", "-ldflags=-w", "-o", kept}, flags, []string{"./cmd/helm-operator"})...)
	build.Dir = Root()
	if _, err := output(build); err != nil {
		return "", err
	}
	// If this process wrote the copy, a child that it starts meanwhile could keep the file from being run.
	binary := filepath.Join(dir, "helm-operator")
	_, err := output(exec.Command("cp", kept, binary))
	return binary, err
}

// Operator is the real binary, run as a process. It can be started again.
type Operator struct {
	*Process
	Binary, Kubeconfig string
	// Dir holds its cache, home, temporary files and logs.
	Dir string
	// Args and Env add to the defaults.
	Args, Env []string
	// URL is where it listens, once started.
	URL string

	earlierLogs strings.Builder
}

var (
	listenAddress = regexp.MustCompile(`listen\W+(127\.0\.0\.1:\d+)`)
	namesFluxV2   = regexp.MustCompile(`^(--apis=)?(flux-v1,)?flux-v2(,|$)`)
)

// Launch starts the process and does not wait for it.
func (o *Operator) Launch() (err error) {
	if o.Process != nil {
		o.earlierLogs.WriteString(o.Log())
	}
	if err := errors.Join(os.MkdirAll(o.TempDir(), 0o700), os.MkdirAll(o.Home(), 0o700)); err != nil {
		return err
	}
	defaults := []string{"--kubeconfig=" + o.Kubeconfig, "--listen=127.0.0.1:0", "--cache-dir=" + filepath.Join(o.Dir, "cache")}
	if slices.ContainsFunc(o.Args, namesFluxV2.MatchString) {
		// These would be fixed ports on every interface. Args may put them on loopback.
		defaults = append(defaults, "--metrics-addr=0", "--health-addr=0")
	}
	command := exec.Command(o.Binary, append(defaults, o.Args...)...)
	command.Env = append([]string{"HOME=" + o.Home(), "TMPDIR=" + o.TempDir(), "GORACE=atexit_sleep_ms=0"}, o.Env...)
	o.Process, err = StartProcess(command, filepath.Join(o.Dir, "operator.log"))
	return err
}

// Start starts the process and waits until it is ready.
func (o *Operator) Start(ctx context.Context) error {
	if err := o.Launch(); err != nil {
		return err
	}
	return o.Await(ctx, func() error {
		match := listenAddress.FindStringSubmatch(o.Log())
		if match == nil {
			return errors.New("the operator is not listening")
		}
		o.URL = "http://" + match[1]
		_, err := o.Request(http.MethodGet, "/readyz")
		return err
	})
}

// Home is the process's home folder.
func (o *Operator) Home() string { return filepath.Join(o.Dir, "home") }

// TempDir is the process's folder for temporary files.
func (o *Operator) TempDir() string { return filepath.Join(o.Dir, "tmp") }

// AllLogs returns the logs of this run and of the earlier ones.
func (o *Operator) AllLogs() string { return o.earlierLogs.String() + o.Log() }

// Request calls one of the operator's routes. Any status but 200 is an error.
func (o *Operator) Request(method, path string) (string, error) {
	request, err := http.NewRequest(method, o.URL+path, nil)
	if err != nil {
		return "", err
	}
	// Tests poll /metrics, and compressing it costs more than all the rest of a scrape.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	return string(body), err
}

// SyncGit asks for a refresh of all mirrors.
func (o *Operator) SyncGit() error {
	_, err := o.Request(http.MethodPost, "/api/v1/sync-git")
	return err
}

// MirrorFolders counts the mirrors on the disk.
func (o *Operator) MirrorFolders() (int, error) {
	entries, err := os.ReadDir(filepath.Join(o.Dir, "cache", "mirrors"))
	return len(entries), err
}
