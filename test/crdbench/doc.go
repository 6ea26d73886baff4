// Command crdbench measures what CRD bindings cost: it installs the same releases
// with the operator as it is, and with one built without them.
package main
