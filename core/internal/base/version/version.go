// Package version holds MAM's version. The skills and the changelog repeat it, and a test keeps them in step.
package version

// Number is what `mam --version` prints and what names the release archives.
const Number = "0.2.0"

// Commit is the commit of MAM that this binary was built from. The installer sets it, where the source is in git.
var Commit string
