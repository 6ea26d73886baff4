package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-kit/log/level"
	"golang.org/x/oauth2"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/base/memo"
	"github.com/helmoperator/helm-operator/internal/base/redact"
)

// CallbackPath is where the provider sends a browser back to.
const CallbackPath = "/oidc/callback"

// signInTime is how long someone may take at the provider.
const signInTime = 15 * time.Minute

// OIDC says how users sign in to the page in the cluster.
type OIDC struct {
	// URL is the scheme and the host at which browsers reach the page.
	URL                            *url.URL
	Issuer, ClientID, ClientSecret string
	// Scopes are asked for beside openid.
	Scopes []string
	// Client reaches the provider.
	Client *http.Client
	Claims ClaimMapping
	// SessionKey seals the sessions. All replicas need the same.
	SessionKey []byte
}

// oidcSignIn is the authorization code flow, with PKCE.
type oidcSignIn struct {
	*server
	settings OIDC
	// providers has the issuer's configuration. It is read at the first sign-in, so that the operator starts while the provider is down.
	providers memo.Table[string, *oidc.Provider]
}

// NewWithOIDC returns the page for everyone whom a provider knows. The identity of options.Config impersonates them.
func NewWithOIDC(ctx context.Context, options Options, settings OIDC) (http.Handler, error) {
	prefix, secure := "helm-operator-", settings.URL.Scheme == "https"
	if secure {
		// A browser lets no other host of the domain set a cookie of such a name.
		prefix = "__Host-" + prefix
	}
	s, err := newServer(ctx, options, newCookies(settings.SessionKey, prefix, secure, options.Clock), func(who identity) *rest.Config {
		return impersonating(options.Config, who)
	})
	if err != nil {
		return nil, err
	}
	o := &oidcSignIn{server: s, settings: settings}
	s.signIn = o.showingProblems(o.begin)
	s.mux.HandleFunc("GET "+CallbackPath, o.showingProblems(o.finish))
	return s.handler(), nil
}

func (o *oidcSignIn) showingProblems(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r.WithContext(oidc.ClientContext(r.Context(), o.settings.Client))); err != nil {
			o.showProblem(w, nil, err)
		}
	}
}

// failure keeps the cause in the log, since the page goes to someone who has not signed in.
func (o *oidcSignIn) failure(cause error) error {
	_ = level.Warn(o.Logger).Log("msg", "a sign-in to the page failed", "err", redact.Presentable(strings.ReplaceAll(cause.Error(), o.settings.ClientSecret, redact.Mask)))
	return &problem{http.StatusBadGateway, "The sign-in failed", "Try again. If this stays, ask an administrator: the operator's log has the cause.", ""}
}

func (o *oidcSignIn) client(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider, err := o.providers.Get(ctx, o.settings.Issuer, time.Time{}, func(ctx context.Context, _ *oidc.Provider) (*oidc.Provider, error) {
		return oidc.NewProvider(ctx, o.settings.Issuer)
	})
	if err != nil {
		return nil, nil, o.failure(err)
	}
	return provider, &oauth2.Config{
		ClientID: o.settings.ClientID, ClientSecret: o.settings.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: o.settings.URL.JoinPath(CallbackPath).String(), Scopes: append([]string{oidc.ScopeOpenID}, o.settings.Scopes...),
	}, nil
}

// attempt is what a browser keeps while it is at the provider. Its cookie is named after the
// parameter state, which ties the provider's answer to this browser and lets several tabs sign in at once.
type attempt struct {
	Nonce, Verifier string
	// Next is the path and the query of the page that was asked for.
	Next string
}

func (o *oidcSignIn) begin(w http.ResponseWriter, r *http.Request) error {
	const longestNext = 1000
	_, client, err := o.client(r.Context())
	if err != nil {
		return err
	}
	state, begun := rand.Text(), attempt{Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: r.URL.RequestURI()}
	if len(begun.Next) > longestNext {
		begun.Next = "/"
	}
	if err := o.cookies.write(w, "state-"+state, begun, o.Clock.Now().Add(signInTime)); err != nil {
		return err
	}
	http.Redirect(w, r, client.AuthCodeURL(state, oidc.Nonce(begun.Nonce), oauth2.S256ChallengeOption(begun.Verifier)), http.StatusSeeOther)
	return nil
}

func (o *oidcSignIn) finish(w http.ResponseWriter, r *http.Request) error {
	var begun attempt
	answer := r.URL.Query()
	if !o.cookies.read(r, "state-"+answer.Get("state"), &begun) {
		return &problem{http.StatusBadRequest, "This sign-in has expired", "Sign in again, at " + o.settings.URL.String() + " and with cookies allowed.", ""}
	}
	o.cookies.remove(w, "state-"+answer.Get("state"))
	if answer.Has("error") {
		return &problem{http.StatusForbidden, "The provider has refused the sign-in", "Ask an administrator for access.", answer.Get("error") + " " + answer.Get("error_description")}
	}
	claims, err := o.claimsFor(r.Context(), answer.Get("code"), begun)
	if err != nil {
		return err
	}
	who, err := o.settings.Claims.identityOf(claims)
	if err != nil {
		return &problem{http.StatusForbidden, "You cannot sign in with this account", "Use another, or show this to an administrator.", err.Error()}
	}
	if err := o.startSession(w, who); err != nil {
		return &problem{http.StatusForbidden, "You are in too many groups", "Ask an administrator to list those that matter in --ui-oidc-groups.", fmt.Sprintf("the names of %d groups: %v", len(who.Groups), err)}
	}
	// With the page's own address in front, no path can lead to another site.
	http.Redirect(w, r, o.settings.URL.String()+begun.Next, http.StatusSeeOther)
	return nil
}

// claimsFor redeems a code, and returns the claims of an ID token that is valid and was made for this attempt.
func (o *oidcSignIn) claimsFor(ctx context.Context, code string, begun attempt) (claims map[string]any, _ error) {
	provider, client, err := o.client(ctx)
	if err != nil {
		return nil, err
	}
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(begun.Verifier))
	if err != nil {
		return nil, o.failure(err)
	}
	signed, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: o.settings.ClientID}).Verify(ctx, signed)
	if err != nil {
		return nil, o.failure(err)
	}
	if token.Nonce != begun.Nonce {
		return nil, o.failure(errors.New("the ID token is that of another sign-in"))
	}
	return claims, token.Claims(&claims)
}
