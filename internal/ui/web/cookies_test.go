package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
)

func TestACookieOpensOnlyUnchangedAndInTime(t *testing.T) {
	now := clocktesting.NewFakeClock(time.Now())
	jar, recorder := newCookies([]byte("key"), "__Host-", true, now), httptest.NewRecorder()
	written := session{identity: identity{"oidc:a", []string{"oidc:shop"}}, CSRF: "token"}
	require.NoError(t, jar.write(recorder, "session", written, now.Now().Add(time.Hour)))
	header := recorder.Header().Get("Set-Cookie")
	require.Regexp(t, `^__Host-session=[-\w]+; Path=/; Max-Age=3601; HttpOnly; Secure; SameSite=Lax$`, header)
	cookie, err := http.ParseSetCookie(header)
	require.NoError(t, err)

	opens := func(jar *cookies, name, value string) bool {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.AddCookie(&http.Cookie{Name: "__Host-" + name, Value: value})
		var read session
		return jar.read(request, name, &read) && assert.Equal(t, written, read)
	}
	require.True(t, opens(newCookies([]byte("key"), "__Host-", true, now), "session", cookie.Value), "another replica")
	require.False(t, opens(newCookies([]byte("other"), "__Host-", true, now), "session", cookie.Value))
	require.False(t, opens(jar, "state", cookie.Value))
	for _, damaged := range []string{"", "x", cookie.Value[4:], "AAAA" + cookie.Value[4:], cookie.Value[:len(cookie.Value)-4]} {
		require.False(t, opens(jar, "session", damaged))
	}
	now.Step(time.Hour)
	require.False(t, opens(jar, "session", cookie.Value))

	require.ErrorIs(t, jar.write(recorder, "session", strings.Repeat("group", 700), now.Now()), errCookieTooLarge)
}
