package web

import (
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/go-kit/log"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/helmoperator/helm-operator/internal/view"
	"github.com/helmoperator/helm-operator/pkg/chartsync"
)

// DefaultSessionLifetime is how long a sign-in lasts unless a flag says otherwise.
const DefaultSessionLifetime = 8 * time.Hour

// Options are what the page needs, however its users sign in.
type Options struct {
	// Config reaches the cluster. With OIDC its identity impersonates the users.
	Config *rest.Config
	// Cluster is the name that the pages give it. It may be empty.
	Cluster string
	APIs    []view.API
	// Namespace confines the page to one namespace, unless it is empty.
	Namespace string
	// HomeNamespace is the one to try if the identity of Config may not list namespaces.
	HomeNamespace string
	// Operator has the operator's settings, which a plan depends on.
	Operator chartsync.Config
	// CommandLine writes a command that is advised, for a shell.
	CommandLine     func(view.Command) string
	SessionLifetime time.Duration
	// Logger hears of each sign-in and each action.
	Logger log.Logger
	Clock  clock.WithTickerAndDelayedExecution
}

// server has what both ways of signing in share.
type server struct {
	Options
	cookies *cookies
	users   *users
	pages   *pages
	// planning has room for the plans that may run at once.
	planning chan struct{}
	// signIn answers a request for a page that comes without a session.
	signIn func(http.ResponseWriter, *http.Request)
	mux    *http.ServeMux
}

// newServer leaves signIn to its caller. All watches end with ctx.
func newServer(ctx context.Context, options Options, jar *cookies, configFor func(identity) *rest.Config) (*server, error) {
	s := &server{Options: options, cookies: jar, planning: make(chan struct{}, plansAtOnce), mux: http.NewServeMux()}
	var usersErr, pagesErr error
	s.users, usersErr = newUsers(ctx, options, configFor)
	s.pages, pagesErr = loadPages(options.Clock)
	if err := errors.Join(usersErr, pagesErr); err != nil {
		return nil, err
	}

	const helmRelease = "/releases/{api}/{namespace}/{name}"
	for pattern, handle := range map[string]handler{
		"GET /{$}":       s.showFleet,
		"GET /approvals": s.showApprovals,
		"GET /rollouts":  s.showRollouts,
		"GET /changes":   s.streamChanges,
		"POST /sign-out": s.signOut,
		"GET /":          func(http.ResponseWriter, *request) error { return errNoSuchPage },

		"GET " + helmRelease:               s.about(s.showRelease),
		"GET " + helmRelease + "/diff":     s.about(s.showDiff),
		"GET " + helmRelease + "/approve":  s.about(s.askToApprove),
		"GET " + helmRelease + "/resume":   s.about(s.resume),
		"GET " + helmRelease + "/rollback": s.about(s.askToRollBack),
		"GET " + helmRelease + "/clear":    s.about(s.clear),

		"POST " + helmRelease + "/sync":     s.about(s.sync),
		"POST " + helmRelease + "/suspend":  s.about(s.suspend),
		"POST " + helmRelease + "/resume":   s.about(s.resume),
		"POST " + helmRelease + "/approve":  s.about(s.approve),
		"POST " + helmRelease + "/rollback": s.about(s.rollBack),
		"POST " + helmRelease + "/clear":    s.about(s.clear),
	} {
		s.mux.Handle(pattern, s.signedIn(handle))
	}
	s.mux.HandleFunc("GET /assets/{version}/{file}", s.pages.serveAsset)
	return s, nil
}

// contentSecurityPolicy allows the embedded files, and requests to this server.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxForm is far more than any of the page's forms has.
const maxForm = 16 << 10

// handler adds the protections that every route has.
func (s *server) handler() http.Handler {
	origins := http.NewCrossOriginProtection()
	origins.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { s.showProblem(w, nil, errForged) }))
	protected := origins.Handler(http.MaxBytesHandler(s.mux, maxForm))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentSecurityPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		protected.ServeHTTP(w, r)
	})
}

// request is that of a signed-in user.
type request struct {
	*http.Request
	session session
	user    *user
}

// A handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *request) error

// signedIn lets no request through without a session, and no POST without that session's token.
func (s *server) signedIn(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		current := &request{Request: r}
		if !s.cookies.read(r, sessionCookie, &current.session) {
			// The script's own requests could not follow a redirect to a provider.
			if mode := r.Header.Get("Sec-Fetch-Mode"); r.Method == http.MethodGet && (mode == "" || mode == "navigate") {
				s.signIn(w, r)
			} else {
				s.showProblem(w, nil, errSignedOut)
			}
			return
		}
		if r.Method == http.MethodPost && subtle.ConstantTimeCompare([]byte(r.PostFormValue("csrf")), []byte(current.session.CSRF)) != 1 {
			s.showProblem(w, current, errForged)
			return
		}
		var err error
		current.user, err = s.users.acquire(current.session.identity)
		if err == nil {
			defer s.users.release(current.user)
			err = handle(w, current)
		}
		if err != nil {
			s.showProblem(w, current, err)
		}
	}
}

// about reads the HelmRelease that the path names. It is read afresh for each request, so that the API server decides.
func (s *server) about(handle func(http.ResponseWriter, *request, *view.HelmRelease) error) handler {
	return func(w http.ResponseWriter, r *request) error {
		key := types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
		api := slices.IndexFunc(s.APIs, func(api view.API) bool { return api.Name == r.PathValue("api") })
		isName := len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) == 0
		if api < 0 || !isName || (s.Namespace != "" && key.Namespace != s.Namespace) {
			return errNoSuchPage
		}
		hr, err := view.Find(r.Context(), r.user.clients, s.APIs[api:api+1], key)
		switch {
		case err != nil:
			return err
		case hr == nil:
			return &problem{http.StatusNotFound, "There is no HelmRelease " + key.String(), "It may have been deleted or renamed. Look for it in the fleet.", ""}
		case r.Method == http.MethodPost && r.PostFormValue("uid") != string(hr.UID):
			return &problem{http.StatusConflict, "Nothing was done", "Another HelmRelease has taken this name since you opened the page. Open it, and look at it first.", ""}
		}
		return handle(w, r, hr)
	}
}

// pathOf is that of a HelmRelease's page. Names in Kubernetes need no escaping.
func pathOf(hr *view.HelmRelease) string {
	return "/releases/" + hr.API().Name + "/" + hr.Ref.Namespace + "/" + hr.Ref.Name
}
