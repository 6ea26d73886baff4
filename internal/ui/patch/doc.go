// Package patch has the changes that the commands and the web page make to a HelmRelease.
//
// Each is a merge patch of annotations, spec.suspend or spec.rollbackTo, made with the user's own
// rights. The operator does the rest. A patch fails on another HelmRelease that has taken the
// name since the one at hand was read.
package patch
