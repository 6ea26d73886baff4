// Package gate decides whether an install, an upgrade or an uninstall may begin now.
//
// gates.go has the one list of the gates that an install or upgrade has to pass. The
// loop, its check for outdated passes and `plan` all go through that list, so a gate
// that is added there applies to all three.
//
// A gate does no I/O and reads no clock: all that it knows is in its arguments. It
// answers with a model.GateVerdict. A change that has to wait is no error.
package gate
