// Package rig runs the real parts that the tests and the demo work against: etcd,
// kube-apiserver, a git server, sshd and the operator. There is no kubelet: a stand-in
// gives workloads a status.
//
// Everything listens on loopback, and reads none of the user's own configuration. A wait
// polls a condition and has a time limit. A program or a metric that is missing is an
// error.
package rig
