// Package redact keeps secrets out of text that is shown or logged.
//
// Each reconciliation collects the secrets that it handles in a Secrets, which travels in
// its context. Scrub then masks them in any text, also where they are quoted, escaped,
// folded or in base64. The credentials and the query of a URL are masked without having
// been collected.
//
// A secret shorter than six bytes is not masked, because ordinary words would be masked
// with it.
package redact
