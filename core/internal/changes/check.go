package changes

import "context"

// Check returns git's version, if snapshots can be taken in dir. It changes nothing.
func Check(ctx context.Context, dir string) (version string, err error) {
	if version, err = gitIn(dir).run(ctx, "--version"); err != nil {
		return "", err
	}
	found, err := locate(ctx, dir)
	if err != nil {
		return "", err
	}
	return version, found.refuseIgnored(ctx)
}
