// Package browser drives a real, headless Chromium through pages on loopback. It can resolve no other host.
package browser
