// Package logging makes the operator's one logger, and sends the logs of client-go and
// Helm to it.
//
// Every line has the format that --log-format names. The libraries' lines lose the
// credentials of URLs and the values that Helm quotes before they are written.
package logging
