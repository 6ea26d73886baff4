// Package render turns a chart and values into a manifest, hooks and notes.
package render
