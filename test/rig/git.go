package rig

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
)

// gitEnvironment keeps the user's own configuration out.
var gitEnvironment = []string{
	"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=rig", "GIT_AUTHOR_EMAIL=rig@example.com", "GIT_COMMITTER_NAME=rig", "GIT_COMMITTER_EMAIL=rig@example.com",
}

// GitServer serves repositories through `git http-backend`.
type GitServer struct {
	*httptest.Server
	// Listings and Packs count the two kinds of request.
	Listings, Packs atomic.Int64

	dir     string
	backend http.Handler

	mu        sync.Mutex
	intercept func(http.ResponseWriter, *http.Request, http.Handler)
}

// NewGitServer returns a server for repositories under dir. Start it with Start
// or StartTLS.
func NewGitServer(dir string) (*GitServer, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	s := &GitServer{dir: dir, backend: &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Logger: log.New(io.Discard, "", 0), Stderr: io.Discard,
		Env: append([]string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}, gitEnvironment...),
	}}
	s.Server = newServerAtUnusedAddress(http.HandlerFunc(s.serve))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	return s, nil
}

// gitAddresses has the address of every GitServer that this process has made.
var gitAddresses sync.Map // string -> bool

// newServerAtUnusedAddress passes over a port that an earlier server has had. The HelmReleases of a
// finished test stay in the cluster, and would contest the chart sources of a later one at that URL.
func newServerAtUnusedAddress(handler http.Handler) *httptest.Server {
	for {
		server := httptest.NewUnstartedServer(handler)
		_, wasUsed := gitAddresses.LoadOrStore(server.Listener.Addr().String(), true)
		if !wasUsed {
			return server
		}
		server.Close()
	}
}

func (s *GitServer) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		s.Listings.Add(1)
	} else {
		s.Packs.Add(1)
	}
	s.mu.Lock()
	intercept := s.intercept
	s.mu.Unlock()
	if intercept == nil {
		s.backend.ServeHTTP(w, r)
	} else {
		intercept(w, r, s.backend)
	}
}

// Intercept puts a function in front of git. Nil removes it.
func (s *GitServer) Intercept(fn func(w http.ResponseWriter, r *http.Request, git http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = fn
}

// Stall is an interceptor that accepts a request and never answers.
func Stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	// The server notices that a client has gone only once it has read the body.
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// Stop ends the server, and with it any request that it is stalling.
func (s *GitServer) Stop() {
	s.Listener.Close()
	s.CloseClientConnections()
	s.Close()
}

// Repo is a repository on a GitServer, with a work tree to commit from.
type Repo struct {
	// URL has no .git at its end.
	URL string
	// GitDir is what the server serves, and Dir the work tree.
	GitDir, Dir string
}

// NewRepo makes an empty repository whose branch is master.
func (s *GitServer) NewRepo(name string) (*Repo, error) {
	r := &Repo{URL: s.URL + "/" + name, GitDir: filepath.Join(s.dir, name+".git"), Dir: filepath.Join(s.dir, "work", name)}
	if err := errors.Join(os.MkdirAll(r.Dir, 0o755), os.MkdirAll(r.GitDir, 0o755)); err != nil {
		return nil, err
	}
	_, err := r.Git("init", "--template=", "--initial-branch=master")
	// The link lets a person run git in the work tree.
	return r, errors.Join(err, Files{".git": "gitdir: " + r.GitDir + "\n"}.Write(r.Dir))
}

// Git runs git in the repository.
func (r *Repo) Git(args ...string) (string, error) {
	command := exec.Command("git", append([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	command.Dir = r.Dir
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + r.Dir}, gitEnvironment...)
	text, err := output(command)
	return strings.TrimSpace(text), err
}

// Commit writes the files, commits the whole work tree and returns the hash.
// Further arguments go to git commit.
func (r *Repo) Commit(files Files, args ...string) (string, error) {
	if err := files.Write(r.Dir); err != nil {
		return "", err
	}
	for _, step := range [][]string{{"add", "--all"}, append([]string{"commit", "--allow-empty", "--message=change"}, args...)} {
		if _, err := r.Git(step...); err != nil {
			return "", err
		}
	}
	return r.Git("rev-parse", "HEAD")
}
