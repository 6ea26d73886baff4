// Package admission serves the optional validating webhook, and keeps its certificate.
//
// The webhook gives users a fast first answer, and is never the authority: the loop
// decides again by the claims. Whatever it cannot judge, it allows with a warning. It
// checks only the creation of an object.
package admission
