package gitservers

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/helmoperator/helm-operator/pkg/mirror"
	"github.com/helmoperator/helm-operator/test/rig"
)

func TestSlowTransferOutlastsTheTimeout(t *testing.T) {
	const timeout = 3 * time.Second
	f := newFixture(t, func(o *mirror.Options) { o.Timeout = timeout })
	incompressible := make([]byte, 64<<10)
	_, _ = rand.Read(incompressible)
	want := f.commit(rig.Files{"large": string(incompressible)})
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if r.Method == http.MethodGet {
			git.ServeHTTP(w, r)
			return
		}
		// The pause is the slow network: all pieces together take twice the timeout.
		const pieces = 60
		answer := httptest.NewRecorder()
		git.ServeHTTP(answer, r)
		for size := answer.Body.Len()/pieces + 1; answer.Body.Len() > 0; time.Sleep(2 * timeout / pieces) {
			_, _ = w.Write(answer.Body.Next(size))
			w.(http.Flusher).Flush()
		}
	})
	f.resolves(f.follow(f.repo.URL, nil, master), want)
}

func TestTricklingServerIsGivenUp(t *testing.T) {
	f := newFixture(t, func(o *mirror.Options) { o.Timeout = time.Second })
	f.server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		for _, err := w.Write([]byte("ff00")); err == nil && r.Context().Err() == nil; _, err = w.Write([]byte("#")) {
			w.(http.Flusher).Flush()
			time.Sleep(10 * time.Millisecond) // This is the slow server.
		}
	})
	f.fails(f.follow(f.repo.URL, nil, master), "the server sent")
}
