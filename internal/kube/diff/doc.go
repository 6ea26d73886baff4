// Package diff shows how objects and manifests differ, for plans and logs. What it returns
// is fit to show: the bodies of Secrets, and all that the context's redactor knows, are masked.
package diff
