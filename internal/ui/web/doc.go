// Package web is the page that shows HelmReleases and lets people act on them. It renders
// the answers of package view on the server, and its files are embedded.
//
// It has no rights of its own. Every read and every action is made as the signed-in user: with
// the kubeconfig for `helm-operator ui`, and by impersonation in the cluster.
//
// Text from a chart, a status or an Event reaches a page only through html/template, and the
// content security policy allows no script or style but the embedded files. Only a POST changes
// anything. A session is a sealed cookie, so any replica can serve any request.
package web
