// Command demo runs the operator against a real control plane on loopback.
package main
