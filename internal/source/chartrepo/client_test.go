package chartrepo

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-kit/log"
	"github.com/stretchr/testify/require"

	"github.com/helmoperator/helm-operator/internal/source/transport"
)

// TestObjectStore meets a server with dates for validators, and archives that are
// labelled as compressed, on another origin that the import trusts.
func TestObjectStore(t *testing.T) {
	var archive bytes.Buffer
	require.NoError(t, gzip.NewWriter(&archive).Close())
	store := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "password" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(archive.Bytes())
	}))
	defer store.Close()
	var unconditional atomic.Int64
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-Modified-Since") == "" {
			unconditional.Add(1)
		}
		index := fmt.Sprintf("entries: {web: [{version: 1.0.0, digest: %q, urls: [%q]}]}", digestOf(archive.Bytes()), store.URL+"/web.tgz")
		http.ServeContent(w, r, "index.yaml", time.Unix(1e9, 0), strings.NewReader(index))
	}))
	defer server.Close()

	imports := filepath.Join(t.TempDir(), "repositories.yaml")
	require.NoError(t, os.WriteFile(imports, fmt.Appendf(nil,
		"repositories: [{name: own, url: %q, username: user, password: password, insecure_skip_tls_verify: true, pass_credentials_all: true}]", server.URL), 0o600))
	client, err := NewClient(Options{Network: transport.Network{Timeout: time.Minute}, Logger: log.NewNopLogger(), Imports: []string{imports}, CacheDir: t.TempDir()})
	require.NoError(t, err)
	repository, err := client.Repository("@own", "web", nil)
	require.NoError(t, err)
	for range 2 {
		found, err := client.Resolve(t.Context(), repository, "web", "", time.Now())
		require.NoError(t, err)
		got, err := client.Archive(t.Context(), found)
		require.NoError(t, err)
		require.Equal(t, archive.Bytes(), got)
	}
	require.EqualValues(t, 1, unconditional.Load())
}

func TestDockerLoginIsNotSentInClear(t *testing.T) {
	secret := map[string][]byte{DockerConfigKey: []byte(`{"auths": {"registry.test": {"username": "u", "password": "p"}}}`)}
	for scheme, password := range map[string]string{"oci": "p", "https": "p", "http": ""} {
		repository, err := (&Client{}).Repository(scheme+"://registry.test/charts", "web", secret)
		require.NoError(t, err)
		require.Equal(t, password, repository.credentials.Password, scheme)
	}
}

func TestEndlessIndexIsRefused(t *testing.T) {
	comment := []byte(strings.Repeat("#", 512<<10) + "\n")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, err := w.Write([]byte("entries:\n"))
		for sent := 0; err == nil && sent < 2*maxIndexSize; sent += len(comment) {
			_, err = w.Write(comment)
		}
	}))
	defer server.Close()
	client, err := NewClient(Options{Network: transport.Network{Timeout: time.Minute}, CacheDir: t.TempDir()})
	require.NoError(t, err)
	repository, err := client.Repository(server.URL, "web", nil)
	require.NoError(t, err)
	_, err = client.Resolve(t.Context(), repository, "web", "", time.Now())
	require.ErrorContains(t, err, "larger than the limit of 256 MiB")
}
