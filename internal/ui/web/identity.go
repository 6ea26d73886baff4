package web

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// ClaimMapping says which user and groups of Kubernetes the claims of an ID token stand for.
type ClaimMapping struct {
	UserClaim, GroupsClaim string
	// Prefix goes before each name. It must have passed CheckPrefix.
	Prefix string
	// Groups, if it has any, leaves out all others. They are written without the Prefix.
	Groups []string
}

var prefixForm = regexp.MustCompile(`^[a-zA-Z0-9][-\w.:/#]*$`)

// CheckPrefix refuses a prefix with which some name would begin with "system:", as those of Kubernetes' own users and groups do.
func CheckPrefix(prefix string) error {
	const reserved = "system:"
	if !prefixForm.MatchString(prefix) || strings.HasPrefix(prefix, reserved) || strings.HasPrefix(reserved, prefix) {
		return fmt.Errorf("%q would not keep users apart from Kubernetes' own: use a word and a colon, such as oidc:", prefix) //nolint:revive,staticcheck // The colon is part of the example.
	}
	return nil
}

func (m ClaimMapping) identityOf(claims map[string]any) (identity, error) {
	name, _ := claims[m.UserClaim].(string)
	if !isPlainName(name) {
		return identity{}, fmt.Errorf("the ID token has no name in the claim %q: check --ui-oidc-user-claim and --ui-oidc-scopes", m.UserClaim)
	}
	// As for the API server, an address counts unless the provider says that it has not checked it.
	if verified, isStated := claims["email_verified"]; m.UserClaim == "email" && isStated && fmt.Sprint(verified) != "true" {
		return identity{}, errors.New("the provider has not verified its email address")
	}
	listed, isList := claims[m.GroupsClaim].([]any)
	if !isList {
		listed = []any{claims[m.GroupsClaim]}
	}
	groups := sets.New[string]()
	for _, each := range listed {
		if group, _ := each.(string); isPlainName(group) && (len(m.Groups) == 0 || slices.Contains(m.Groups, group)) {
			groups.Insert(m.Prefix + group)
		}
	}
	return identity{User: m.Prefix + name, Groups: sets.List(groups)}, nil
}

// isPlainName is false for a name that would arrive as another in an HTTP header, or not at all.
func isPlainName(name string) bool {
	return name != "" && name == strings.TrimSpace(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

// impersonating returns a configuration whose every request is made as the user, with a rate limit of its own.
func impersonating(operator *rest.Config, who identity) *rest.Config {
	config := rest.CopyConfig(operator)
	config.Impersonate, config.RateLimiter, config.WarningHandler = rest.ImpersonationConfig{}, nil, rest.NoWarnings{}
	config.QPS, config.Burst = 200, 400
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return onlyAsUser{transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: who.User, Groups: who.Groups}, next)}
	})
	return config
}

// onlyAsUser refuses a request that names someone else to impersonate, as a plan does for a HelmRelease's
// ServiceAccount. The API server would judge that by the operator's rights, and not by the user's.
type onlyAsUser struct{ asUser http.RoundTripper }

func (t onlyAsUser) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get(transport.ImpersonateUserHeader) == "" {
		return t.asUser.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	// A plan answers this status by going on with the user's own rights.
	return &http.Response{StatusCode: http.StatusForbidden, Header: http.Header{}, Body: http.NoBody, Request: request}, nil
}
