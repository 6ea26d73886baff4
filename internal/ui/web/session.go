package web

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/go-kit/log/level"
)

// identity is who someone is to Kubernetes.
type identity struct {
	User   string   `json:"user"`
	Groups []string `json:"groups,omitempty"`
}

// session is one sign-in.
type session struct {
	identity
	Expires time.Time `json:"expires"`
	// CSRF is the token that each of the session's forms carries.
	CSRF string `json:"csrf"`
}

// tag tells one session of a browser from the next. It is no secret, and gives no access.
func (s session) tag() string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.CSRF))) }

const sessionCookie = "session"

// startSession fails only with errCookieTooLarge.
func (s *server) startSession(w http.ResponseWriter, who identity) error {
	expires := s.Clock.Now().Add(s.SessionLifetime)
	if err := s.cookies.write(w, sessionCookie, session{identity: who, Expires: expires, CSRF: rand.Text()}, expires); err != nil {
		return err
	}
	_ = level.Info(s.Logger).Log("msg", "signed in to the page", "user", who.User)
	return nil
}

func (s *server) signOut(w http.ResponseWriter, _ *request) error {
	s.cookies.remove(w, sessionCookie)
	s.showProblem(w, nil, &problem{http.StatusOK, "You have signed out", "Close this tab, or sign in again.", ""})
	return nil
}
