package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
)

// tokenSignIn lets in whoever can read the terminal of `helm-operator ui`.
type tokenSignIn struct {
	*server
	who      identity
	address  netip.AddrPort
	announce func(link string)

	mu sync.Mutex
	// token is empty once it has been used.
	token string
}

// NewLocal returns the page for one person, who acts with the identity of options.Config. It is to be
// served at a loopback address. announce hears a link that signs in once, and a new one whenever
// that is used up and another browser asks.
func NewLocal(ctx context.Context, options Options, address netip.AddrPort, userName string, announce func(link string)) (http.Handler, error) {
	// A browser keeps one set of cookies for all ports of a host.
	jar := newCookies([]byte(rand.Text()), fmt.Sprintf("helm-operator-%d-", address.Port()), false, options.Clock)
	s, err := newServer(ctx, options, jar, func(identity) *rest.Config { return options.Config })
	if err != nil {
		return nil, err
	}
	t := &tokenSignIn{server: s, who: identity{User: userName}, address: address, announce: announce}
	s.signIn = t.askForLink
	s.mux.HandleFunc("GET /sign-in", t.redeem)
	t.issueToken()
	return t.checkHost(s.handler()), nil
}

// checkHost refuses a site whose name has been pointed at this machine, which the browser would take for that site's own server.
func (t *tokenSignIn) checkHost(next http.Handler) http.Handler {
	own := []string{t.address.String(), fmt.Sprint("localhost:", t.address.Port())}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains(own, r.Host) {
			http.Error(w, "Open this page as http://"+own[0], http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// issueToken does nothing while the last one is unused.
func (t *tokenSignIn) issueToken() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.token == "" {
		t.token = rand.Text()
		t.announce(fmt.Sprintf("http://%s/sign-in?token=%s", t.address, t.token))
	}
}

func (t *tokenSignIn) useToken(given string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	isRight := t.token != "" && subtle.ConstantTimeCompare([]byte(given), []byte(t.token)) == 1
	if isRight {
		t.token = ""
	}
	return isRight
}

func (t *tokenSignIn) askForLink(w http.ResponseWriter, _ *http.Request) {
	t.issueToken()
	t.showProblem(w, nil, &problem{http.StatusUnauthorized, "Sign in from the terminal", "Open the link that helm-operator ui has printed last. Each link works once.", ""})
}

// redeem sends everyone on to the fleet. Whoever has no session by then is told there how to get one.
func (t *tokenSignIn) redeem(w http.ResponseWriter, r *http.Request) {
	if t.useToken(r.URL.Query().Get("token")) {
		if err := t.startSession(w, t.who); err != nil {
			t.showProblem(w, nil, err)
			return
		}
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
