package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/helmoperator/helm-operator/internal/cluster"
	"github.com/helmoperator/helm-operator/internal/model"
)

func TestNoPrefixLeadsToOneOfKubernetesNames(t *testing.T) {
	for _, prefix := range []string{"", "s", "system", "system:", "system:oidc:", " ", " oidc:", "\toidc:", "oidc:\n"} {
		require.Error(t, CheckPrefix(prefix), "%q", prefix)
	}
	for _, prefix := range []string{"oidc:", "sso-", "systems:", "https://id.example.com#"} {
		require.NoError(t, CheckPrefix(prefix), prefix)
	}
}

func TestClaimsBecomeAUserAndGroups(t *testing.T) {
	byEmail := ClaimMapping{UserClaim: "email", GroupsClaim: "groups", Prefix: "oidc:"}
	limited, bySubject := byEmail, byEmail
	limited.Groups, bySubject.UserClaim = []string{"shop"}, "sub"
	for _, row := range []struct {
		mapping      ClaimMapping
		claims, want string
	}{
		{byEmail, `{"email": "a@example.com"}`, "{oidc:a@example.com []}"},
		{byEmail, `{"email": "system:admin", "groups": ["system:masters", "shop", "shop"]}`, "{oidc:system:admin [oidc:shop oidc:system:masters]}"},
		{byEmail, `{"email": "a", "email_verified": "true", "groups": "shop"}`, "{oidc:a [oidc:shop]}"},
		{byEmail, `{"email": "a", "groups": ["admins ", "a\nb", "", 7, "équipe"]}`, "{oidc:a [oidc:équipe]}"},
		{limited, `{"email": "a", "groups": ["shop", "admins"]}`, "{oidc:a [oidc:shop]}"},
		{bySubject, `{"sub": "17", "email_verified": false}`, "{oidc:17 []}"},
		{byEmail, `{"email": "a", "email_verified": false}`, "not verified"},
		{byEmail, `{"email": "admin "}`, "no name"},
		{byEmail, `{"email": 7}`, "no name"},
		{byEmail, `{}`, "no name"},
	} {
		var claims map[string]any
		require.NoError(t, json.Unmarshal([]byte(row.claims), &claims))
		who, err := row.mapping.identityOf(claims)
		require.Contains(t, fmt.Sprint(who, err), row.want, row.claims)
	}
}

func TestEveryRequestIsTheUsersOrIsRefused(t *testing.T) {
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen = append(seen, fmt.Sprint(r.Header["Impersonate-User"], r.Header["Impersonate-Group"]))
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	clients, err := cluster.NewClients(impersonating(&rest.Config{Host: server.URL}, identity{"oidc:a", []string{"oidc:shop"}}))
	require.NoError(t, err)
	_, err = clients.Core.CoreV1().Secrets("shop").Get(t.Context(), "db", metav1.GetOptions{})
	require.True(t, apierrors.IsNotFound(err), err)

	account := cluster.NewAccounts(clients, "deployer").For(&model.Def{Ref: model.Ref{Namespace: "shop"}})
	_, err = account.Core.CoreV1().Secrets("shop").Get(t.Context(), "db", metav1.GetOptions{})
	require.True(t, apierrors.IsForbidden(err), err)
	require.Equal(t, []string{"[oidc:a] [oidc:shop]"}, seen)
}
