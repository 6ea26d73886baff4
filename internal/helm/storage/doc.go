// Package storage reads and writes Helm's records of a release.
package storage
