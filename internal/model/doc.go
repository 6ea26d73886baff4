// Package model holds the plain data that passes between the operator's layers. An
// API's adapter turns an object into a Def, and the core answers with an Outcome.
//
// Nothing here does I/O or imports another package of the operator. Where two APIs
// differ, the difference is a field of Def, so no code further down asks which API
// an object came from.
package model
