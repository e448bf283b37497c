// Package soak runs MAM many times under seeded faults. `make test` runs a short form, and `make soak` the full one.
package soak
