// Package chaos changes releases while it breaks everything around the operator, and checks from
// the API servers' audit logs that nothing was lost. docs/reliability.md has the method. It needs Linux.
package chaos
