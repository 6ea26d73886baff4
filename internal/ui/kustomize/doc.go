// Package kustomize turns a folder into the objects that Flux's kustomize-controller would apply.
//
// It builds the folder, goes on into the Flux Kustomizations that it finds there, and substitutes their
// variables. It decrypts nothing.
//
// The files may come from a stranger's pull request. So nothing outside their work tree is read, nor
// anything in its .git folder, and no plugin is run. A variable whose value is not known is never
// replaced by an empty text: it stays as it is written, and is reported.
package kustomize
