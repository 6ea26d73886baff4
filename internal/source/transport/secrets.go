package transport

import (
	"cmp"
	"net/http"
	"strings"
)

// rememberLogin notes the credentials of a request as it is sent. Whoever made
// the request, and wherever they came from, a server's error may repeat them.
func (s *Session) rememberLogin(request *http.Request) {
	if user, password, basic := request.BasicAuth(); basic {
		// GitHub takes a token as the user name, with "x-oauth-basic" or nothing as the password.
		s.secrets.Add(cmp.Or(strings.TrimPrefix(password, "x-oauth-basic"), user))
	} else if _, token, found := strings.Cut(request.Header.Get("Authorization"), " "); found {
		s.secrets.Add(token)
	}
}

// Explain is Watchdog.Explain, and also masks the session's secrets. That cannot be left
// to the caller: releases share the result of a fetch, and only the session saw its tokens.
func (s *Session) Explain(err error) error {
	err = s.Watchdog.Explain(err)
	if err == nil {
		return nil
	}
	if text := s.secrets.Scrub(err.Error()); text != err.Error() {
		return &masked{text, err}
	}
	return err
}

// masked keeps its cause for errors.Is and errors.As.
type masked struct {
	text  string
	cause error
}

func (m *masked) Error() string { return m.text }
func (m *masked) Unwrap() error { return m.cause }
