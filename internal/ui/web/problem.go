package web

import (
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/helmoperator/helm-operator/internal/cluster"
)

// problem is an error as a page shows it.
type problem struct {
	status int
	// Title says what has happened, and Advice what to do. Detail is the cause in a server's own words.
	Title, Advice, Detail string
}

func (p *problem) Error() string { return p.Title }

var (
	errNoSuchPage = &problem{http.StatusNotFound, "There is no such page", "Check the address, or look for the HelmRelease in the fleet.", ""}
	errSignedOut  = &problem{http.StatusUnauthorized, "Your session has ended", "Nothing was done. Sign in again.", ""}
	errForged     = &problem{http.StatusForbidden, "Nothing was done", "The request came from another site, or from a page of an earlier session. Open the page again, and retry.", ""}
)

// problemOf finds the advice for an error.
func problemOf(err error) *problem {
	if known, ok := errors.AsType[*problem](err); ok {
		return known
	}
	switch detail := err.Error(); {
	case apierrors.IsForbidden(err) && strings.Contains(detail, "cannot impersonate"):
		return &problem{http.StatusForbidden, "The operator may not act as you", "Ask an administrator to let its account impersonate you and each of your groups.", detail}
	case apierrors.IsForbidden(err):
		return &problem{http.StatusForbidden, "You lack the right to this", "Ask an administrator of the cluster for the right that is named below.", detail}
	case apierrors.IsUnauthorized(err):
		return &problem{http.StatusBadGateway, "The cluster refuses the credentials", "Renew those of the kubeconfig, and start the page again.", detail}
	case cluster.IsReadOutage(err):
		return &problem{http.StatusBadGateway, "The cluster does not answer", "Check that its API server is up and can be reached, and load this page again.", detail}
	default:
		return &problem{http.StatusUnprocessableEntity, "That did not work", "See to the cause below, and try again.", detail}
	}
}

// showProblem takes a nil request for someone who is not signed in.
func (s *server) showProblem(w http.ResponseWriter, r *request, err error) {
	shown := problemOf(err)
	s.render(w, r, page{template: "problem", status: shown.status, Title: shown.Title, Body: shown})
}
