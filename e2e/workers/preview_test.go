package workers_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	. "superagent/e2e/rig"
	"superagent/internal/server/api"
	"superagent/internal/testenv"
)

func previewLink(read string) string { return Find(`(http\S+/preview/\S+)`, read) }

// tab is a person's own Chromium. It gives an expression's value as text, or "" while a page is loading.
type tab func(expression string) string

func openTab(t *testing.T) tab {
	ctx, cancel := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.WSURLReadTimeout(2*time.Minute), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE *.localhost, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	return func(expression string) string {
		value, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
		return value
	}
}

func (run tab) sees(t *testing.T, words string) {
	t.Helper()
	testenv.Until(t, "the person's page to say "+words, func() bool { return strings.Contains(run("document.body.innerText"), words) })
}

func TestAViteAppIsStartedChangedLookedAtAndPreviewed(t *testing.T) {
	t.Parallel()
	vite, err := filepath.EvalSymlinks(testenv.Program(t, "vite"))
	if err != nil {
		t.Fatal(err)
	}
	onEachMachine(t, Options{Config: sighted + Team}, func(t *testing.T, h *hand, on func(string, Args) Calls) {
		h.do(join(on("write_file", Args{"path": "index.html", "text": `<!doctype html><h1></h1><script type=module src=/main.ts></script>`}),
			on("write_file", Args{"path": "main.ts", "text": `const price: number = 912
				document.querySelector("h1")!.textContent = "Oak costs " + price
				import.meta.hot?.accept()`})), "write_file done")
		folder := h.folder()
		if h.laptop != nil {
			folder = h.laptop.folder(h.Tasks()[0])
		}
		if out, err := exec.Command("cp", "-R", filepath.Join(vite, "../../.."), filepath.Join(folder, "node_modules")).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		read := h.do(join(on("start", Args{"command": "node_modules/.bin/vite --port 5173", "service": true}), Call("preview", Args{"port": 5173}),
			on("browser", Args{"action": "open", "url": "http://localhost:5173"})), "# Oak costs 912")

		person := openTab(t)
		person(fmt.Sprintf("location.assign(%q)", Post[api.SignIn](h.Agent, "/v1/signin", api.Whom{Name: "Priya"}).URL))
		person.sees(t, "Sign out")
		person(`location.assign("/o/W1")`)
		person.sees(t, "Port 5173")
		person(fmt.Sprintf("location.assign(%q)", previewLink(read)))
		person.sees(t, "Oak costs 912")
		if host := person("(window.kept = true, location.hostname)"); !strings.HasSuffix(host, "-5173.localhost") {
			t.Errorf("the preview is on %s", host)
		}

		// Vite tells both browsers of the change over its WebSocket, once that is up.
		testenv.Until(t, "Vite's WebSocket", func() bool {
			person(`import("/@vite/client").then(vite => {
				const hot = vite.createHotContext("/probe")
				hot.on("vite:beforeUpdate", () => window.heard = true)
			})`)
			now := time.Now()
			h.Must(os.Chtimes(filepath.Join(folder, "main.ts"), now, now))
			return testenv.Wait(func() bool { return person("window.heard") == "true" }, time.Second)
		})
		h.do(on("edit_file", Args{"path": "main.ts", "old": "912", "new": "450"}), "edit_file done")
		person.sees(t, "Oak costs 450")
		if person("window.kept") != "true" {
			t.Error("the page was loaded again, and not updated in place")
		}
		testenv.Until(t, "the Worker's browser, which may be slower than the person's, to show the change", func() bool {
			return strings.Contains(h.do(on("browser", Args{"action": "read"}), "# Oak costs"), "# Oak costs 450")
		})
		h.do(on("browser", Args{"action": "screenshot"}), "picture 1 of this message")
	})
}

// mirror answers with what it was sent, and tries to reach beyond its own host.
const mirror = `node -e 'http.createServer(async (q, a) => {
	let size = 0
	for await (const part of q) size += part.length
	if (q.url == "/away") return a.writeHead(302, {Location: "http://localhost:8123/back"}).end()
	a.setHeader("Set-Cookie", ["cart=1; Domain=example.test; Path=/", "superagent=planted", "superagent-preview=planted"])
	a.setHeader("Clear-Site-Data", "\"cookies\"")
	a.end(JSON.stringify({path: q.url, size, ...q.headers}) + " ".repeat(size))
}).listen(8123, "localhost")'`

// visitor is a person's browser, without its pages. Every name leads it to the agent.
type visitor struct {
	*http.Client
	h *hand
}

func (h *hand) visitor(person string) visitor {
	jar, _ := cookiejar.New(nil)
	v := visitor{&http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(h.URL, "http://"))
	}}}, h}
	if person != "" {
		code := Post[api.SignIn](h.Agent, "/v1/signin", api.Whom{Name: person}).Code
		v.ask(h.URL+"/signin", "code="+code, "Content-Type", "application/x-www-form-urlencoded")
	}
	return v
}

// ask gives the status, address, headers and body of the last answer, as text.
func (v visitor) ask(address, body string, headers ...string) string {
	v.h.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, address, strings.NewReader(body))
	v.h.Must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := v.Do(request)
	v.h.Must(err)
	defer answer.Body.Close()
	page, err := io.ReadAll(answer.Body)
	v.h.Must(err)
	head, _ := json.Marshal(answer.Header)
	return fmt.Sprintf("status %d at %s %s length %d %.20000s", answer.StatusCode, answer.Request.URL, head, len(page), page)
}

func TestAPreviewIsItsPersonsAloneAndKeptApartFromThePanel(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "node")
	onEachMachine(t, Options{Config: "preview_url: http://*.example.test\n" + Team}, func(t *testing.T, h *hand, on func(string, Args) Calls) {
		h.do(Call("preview", Args{"port": 8123}), "no service running")
		link := previewLink(h.do(join(on("start", Args{"command": mirror, "service": true}), on("start", Args{"command": askCounter}),
			Call("preview", Args{"port": 8123, "path": "a b?q=1"})), "exit 0"))
		priya := h.visitor("Priya")
		first := priya.ask(link, "")
		origin := Find(`at (http://[^/]+)`, first)
		contains(t, first, "status 200", "-8123.example.test/a%20b?q=1", `"host":"localhost:8123"`, `"cart=1; Path=/"`, `!"cookie"`,
			"!planted", "!Clear-Site-Data", "!default-src")
		contains(t, priya.ask(origin+"/v1/status", strings.Repeat("x", 3<<20), "Origin", origin),
			`"size":3145728`, "length 314", `"cookie":"cart=1"`, `"origin":"http://localhost:8123"`)
		contains(t, priya.ask(origin+"/away", ""), "at "+origin+"/back")
		contains(t, priya.ask(origin, "x", "Origin", "http://preview-w9.example.test"), "status 403")
		contains(t, priya.ask(origin, "", "Sec-Fetch-Site", "same-site", "Sec-Fetch-Mode", "no-cors"), "status 403")

		contains(t, h.visitor("Tom").ask(link, ""), "status 404")
		contains(t, h.visitor("").ask(origin, ""), "status 401")
		contains(t, h.visitor("").ask(origin+"/.superagent/enter?code=GUESSED", ""), "status 401")
		contains(t, h.visitor("").ask(origin, "", "Accept", "text/html"), "at "+h.URL+"/signin")
		contains(t, h.visitor("Priya").ask(origin+"/kept", "", "Accept", "text/html"), "status 200 at "+origin+"/kept")

		// One preview's cookie opens no other.
		unused := previewLink(h.do(Call("preview", Args{"port": 8124}), "/preview/"))
		address, _ := url.Parse(origin)
		contains(t, h.visitor("").ask(strings.Replace(origin, "-8123", "-8124", 1), "",
			"Cookie", strings.Trim(strings.ReplaceAll(fmt.Sprint(priya.Jar.Cookies(address)), " ", "; "), "[]")), "status 401")
		contains(t, priya.ask(unused, ""), "status 502", "nothing answers on port 8124")

		h.Restart()
		testenv.Until(t, "the preview to be back", func() bool { return strings.Contains(priya.ask(origin, ""), "status 200") })
		h.expose()
		contains(t, priya.ask(origin, ""), "default-src 'self'")
		contains(t, priya.ask(origin+"/sw.js", "", "Service-Worker", "script"), "status 403")

		panel, _ := url.Parse(h.URL)
		token := fmt.Sprintf("%x", sha256.Sum256([]byte("csrf "+priya.Jar.Cookies(panel)[0].Value)))
		priya.ask(h.URL+"/do/signout", "x=1", "X-CSRF-Token", token, "Idempotency-Key", "once",
			"Content-Type", "application/x-www-form-urlencoded")
		contains(t, priya.ask(origin, ""), "status 401")

		priya = h.visitor("Priya")
		contains(t, priya.ask(link, ""), "status 200")
		h.do(Call("stop", Args{"job": "J1"}), "J1")
		contains(t, priya.ask(origin, ""), "status 404", "has ended")
	})
}

func TestATaskDoesNotEndOnAPreviewThatNobodyHasSeen(t *testing.T) {
	t.Parallel()
	a := Start(t, Options{Script: Script{Router: Dispatch, Worker: func(i Item) Calls {
		if i.Kind != "TASK" {
			return nil
		}
		return join(Call("start", Args{"command": "sleep 600", "service": true}), Call("preview", Args{"port": 80}), Done("Have a look."))
	}}})
	a.Ask("priya", "show me")
	a.Heard("worker", "would close your preview")
}

func TestAServerWithNoNamesForPreviewsSaysSo(t *testing.T) {
	t.Parallel()
	h := manual(t, Options{Config: "url: https://agent.example.com\n" + Team}).begin()
	h.do(join(Call("start", Args{"command": "sleep 600", "service": true}), Call("preview", Args{"port": 80})), "can set preview_url")
}
