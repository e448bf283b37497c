// Package lifecycle tests stop, purge, resume, monitor and reset from the outside.
package lifecycle
