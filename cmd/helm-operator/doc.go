// Command helm-operator keeps Helm releases in step with HelmRelease objects.
//
// With a command as its first argument it is the command line of package cli. Otherwise it is
// the daemon. This package only reads flags and connects the other packages. It decides nothing
// about a release.
package main
