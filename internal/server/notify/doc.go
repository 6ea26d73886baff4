// Package notify posts the changes in the state of releases to the receivers of --notify-config.
//
// These hold throughout:
//   - Nobody waits for a receiver. Each has a goroutine and a bounded queue of its own, and what
//     does not fit or cannot be delivered is dropped and counted.
//   - A receiver's URL is a secret. No error or log line has any part of it, not even the host.
//   - A message's text is never markup or a mention.
package notify
