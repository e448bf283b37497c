// Package formats tests that what each release stored, as kept in tests/data/formats, still opens whole.
package formats
