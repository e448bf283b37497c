// Package habits tests that an approval holds under the ways in which people really use git.
package habits
