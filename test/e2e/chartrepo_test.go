package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/helmoperator/helm-operator/test/registry"
	"github.com/helmoperator/helm-operator/test/rig"
)

// chartServer is a Helm repository or a registry, filled by the Helm CLI.
type chartServer struct {
	*httptest.Server
	w   *world
	dir string
	// status, if set, is the answer to every request.
	status atomic.Int64
	// The counts of full and of "not modified" answers for the index, and of
	// requests that carried a login.
	indexes, unmodified, logins atomic.Int64
}

// newChartRepo returns a repository that is not yet started. With a password it
// wants the login "user".
func (w *world) newChartRepo(password string) *chartServer {
	s := &chartServer{w: w, dir: w.t.TempDir()}
	return s.serve(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); password != "" && (user != "user" || given != password) {
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		file := filepath.Join(s.dir, filepath.Base(r.URL.Path))
		if info, err := os.Stat(file); err == nil && info.Name() == "index.yaml" {
			tag := fmt.Sprintf(`"%d"`, info.ModTime().UnixNano())
			rw.Header().Set("ETag", tag)
			if r.Header.Get("If-None-Match") == tag {
				s.unmodified.Add(1)
			} else {
				s.indexes.Add(1)
			}
		}
		http.ServeFile(rw, r, file)
	}))
}

func (w *world) chartRepo() *chartServer {
	s := w.newChartRepo("")
	s.Start()
	return s
}

// newRegistry returns a registry that is not yet started.
func (w *world) newRegistry(user, password string) *chartServer {
	s := &chartServer{w: w, dir: w.t.TempDir()}
	return s.serve(must(registry.Handler(w.ctx, w.t.TempDir(), user, password)))
}

func (s *chartServer) serve(next http.Handler) *chartServer {
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			s.logins.Add(1)
		}
		if status := s.status.Load(); status != 0 {
			rw.WriteHeader(int(status))
			return
		}
		next.ServeHTTP(rw, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.w.t.Cleanup(s.Close)
	return s
}

// oci is the registry's address as a repository.
func (s *chartServer) oci() string { return "oci://" + s.Listener.Addr().String() + "/charts" }

// sample is the sample chart at a version, which is also its greeting.
func sample(version string) rig.Files {
	return rig.SampleChart().With(defaults(version)).With(rig.Files{"Chart.yaml": "{apiVersion: v2, name: hello, version: " + version + "}"})
}

// pack runs helm package, with further arguments, and returns the archive's path.
func (s *chartServer) pack(chart rig.Files, args ...string) string {
	source := s.w.t.TempDir()
	s.w.NoError(chart.Write(source))
	_, archive, _ := strings.Cut(s.w.helm(append([]string{"package", source, "--destination", s.dir}, args...)...), "saved it to: ")
	return strings.TrimSpace(archive)
}

func (s *chartServer) publish(charts ...rig.Files) {
	for _, chart := range charts {
		s.pack(chart)
	}
	s.index()
}

func (s *chartServer) index(args ...string) {
	s.w.helm(append([]string{"repo", "index", s.dir}, args...)...)
}

// fromRepository is the spec of the chart "hello" in a repository.
func fromRepository(url, version string) string {
	return fmt.Sprintf("chart: {git: null, path: null, repository: %q, name: hello, version: %q}", url, version)
}

// put creates or replaces a Secret or ConfigMap.
func (w *world) put(kind, name string, data rig.Files) {
	w.t.Helper()
	bytes := map[string][]byte{}
	for key, text := range data {
		bytes[key] = []byte(text)
	}
	body := map[string]any{"data": bytes}
	if kind == "ConfigMap" {
		body["data"] = data
	}
	if !w.exists(kind, name) {
		body["apiVersion"], body["kind"], body["metadata"] = "v1", kind, map[string]string{"name": name}
		w.create(string(must(json.Marshal(body))))
		return
	}
	w.patch(kind, name, string(must(json.Marshal(body))))
}
