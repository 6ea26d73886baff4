// Package chaos changes releases while it breaks everything around the operator,
// and then checks that nothing was lost, stuck or left over.
package chaos
