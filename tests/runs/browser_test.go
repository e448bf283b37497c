package runs

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// markup runs and loads something, in every way that fits on a line. Each request goes to a path below from.
func markup(from string) string {
	return strings.ReplaceAll(`"></title></pre><script>document.write("<img src=FROM/script>")</script>`+
		`<img src=FROM/image>`+
		`<link rel=stylesheet href=FROM/style><p style="background:url(FROM/background)">![x](FROM/markdown)`, "FROM",
		from)
}

// frames shows three pages, and once they have loaded writes down what the browser made of each.
const frames = `<iframe src=/report></iframe><iframe src=/without-policy></iframe><iframe src=/control></iframe><script>
onload = () => document.body.textContent = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) =>
  page.location.pathname + " elements=" + page.querySelectorAll("script, img, link, p[style]").length +
  " as-text=" + page.body.innerText.includes("<script>document.write")).join("\n")</script>`

func chromium(t *testing.T) string {
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	assert.Assert(t, os.Getenv("CI") == "", "CI is set and there is no Chromium; `tests/need.sh chromium` installs it")
	t.Skip("there is no Chromium on the PATH; `tests/need.sh chromium` installs it")
	return ""
}

func TestLongReportRunsAndLoadsNothingInABrowser(t *testing.T) {
	browser := chromium(t)
	w := newTeam(t, nil, nil)
	var pages, requested sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if page, found := pages.Load(in.URL.Path); found {
			out.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(out, page.(string))
		} else if in.URL.Path != "/favicon.ico" {
			requested.Store(in.URL.Path, true)
		}
	}))
	defer server.Close()

	written := w.Dir + "/markup"
	w.Write(written, markup(server.URL+"/agent")+"\n")
	w.maker.SetJobs(rig.Jobs{"*": fmt.Sprintf(`cat %[1]s >>'<img src=file>'; answer "$(cat %[1]s)"`, written)})
	w.Create(rig.Spec{Name: `"><img>`, Jobs: rig.Jobs{"review#1": fmt.Sprintf(`reject "$(cat %s)"`, written)}})
	w.Mam("loop", "--task-file", written, "--verify", "true '<img src=verify>'").Run().OK()
	page := w.report("--html").OK().Stdout
	// The page's content security policy is a second guard, so the first is also tried alone.
	bare := regexp.MustCompile(`<meta http-equiv.*`).ReplaceAllString(page, "")
	assert.Assert(t, bare != page)
	for path, content := range map[string]string{
		"/": frames, "/report": page, "/without-policy": bare, "/control": markup(server.URL + "/control"),
	} {
		pages.Store(path, content)
	}

	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update",
		"--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + w.Dir + "/browser",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	shown := w.Command(browser, append(flags, "--dump-dom", server.URL)...).Run().OK().Stdout
	assert.Check(t, cmp.Contains(shown,
		"/report elements=0 as-text=true\n/without-policy elements=0 as-text=true\n/control elements=5 as-text=false"))
	paths := map[any]any{}
	requested.Range(func(path, seen any) bool { paths[path] = seen; return true })
	assert.DeepEqual(t, paths, map[any]any{
		"/control/script": true, "/control/image": true, "/control/style": true, "/control/background": true,
	})
}
