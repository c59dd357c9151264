package panel_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"superagent/e2e/rig"
	"superagent/internal/server/api"
	"superagent/internal/testenv"
)

const browserLife = 5 * time.Minute

// browser is a Chromium with a profile of its own. A script's error or a breach of the content policy fails the test.
type browser struct {
	t      *testing.T
	ctx    context.Context
	origin string
}

func open(t *testing.T, link string) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE *.localhost, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), browserLife)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	origin, _, _ := strings.Cut(link, "/signin")
	b := &browser{t, ctx, origin}
	b.do(chromedp.EmulateViewport(1280, 800))
	console, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range console {
			if said := fmt.Sprint(message); err == nil && (strings.Contains(said, "Content Security Policy") || strings.Contains(said, "Uncaught")) {
				t.Errorf("the browser's console: %s", said)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-ended })
	b.run("location.assign(" + quoted(link) + ")")
	b.sees("Sign out")
	return b
}

func signIn(t *testing.T, a *rig.Agent, person string) *browser {
	return open(t, rig.Post[api.SignIn](a, "/v1/signin", api.Whom{Name: person}).URL)
}

// signInThrough signs a person in over a link that the test can slow down.
func signInThrough(t *testing.T, a *rig.Agent, person string) (*browser, *link) {
	l := newLink(t, a)
	return open(t, l.URL+"/signin?code="+rig.Post[api.SignIn](a, "/v1/signin", api.Whom{Name: person}).Code), l
}

func quoted(s string) string { b, _ := json.Marshal(s); return string(b) }

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// run gives an expression's value as text, or "" while a page is loading.
func (b *browser) run(expression string) string {
	value, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	return value
}

func (b *browser) visit(path string) { b.t.Helper(); b.do(chromedp.Navigate(b.origin + path)) }

func (b *browser) text() string {
	return b.run(`document.readyState === "complete" ? document.body.innerText : ""`)
}

func (b *browser) sees(words string) {
	b.t.Helper()
	if !testenv.Wait(func() bool { return strings.Contains(b.text(), words) }, 30*time.Second) {
		b.t.Fatalf("the page never said %q. It says:\n%s", words, b.text())
	}
}

// press clicks the button, link or summary with a text, once there is one.
func (b *browser) press(label string) {
	b.t.Helper()
	click := `(e => e ? (e.click(), true) : false)(document.readyState === "complete" &&
		[...document.querySelectorAll("button, a, summary")].find(e => e.checkVisibility() && !e.closest("[aria-busy], [aria-disabled]") && e.innerText.trim() === ` + quoted(label) + `))`
	if !testenv.Wait(func() bool { return b.run(click) == "true" }, 30*time.Second) {
		b.t.Fatalf("the page has no %q to press. It says:\n%s", label, b.text())
	}
}

// write types into a field, in place of what it holds, once its form has settled.
func (b *browser) write(selector, words string) {
	b.t.Helper()
	testenv.Until(b.t, "the field "+selector, func() bool {
		return b.run(`(e => document.readyState === "complete" && !e.form.matches("[aria-busy], :has([aria-disabled])") &&
			(e.focus(), e.select(), document.activeElement === e))(document.querySelector(`+quoted(selector)+`))`) == "true"
	})
	b.keys(words)
}

// keys types where the focus is. A last \r is Enter as a keyboard sends it, in one event: chromedp would send its
// character apart, even when the page has taken the key.
func (b *browser) keys(words string) {
	b.t.Helper()
	words, enter := strings.CutSuffix(words, "\r")
	b.do(chromedp.KeyEvent(words))
	if !enter {
		return
	}
	key := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Code: "Enter", Text: "\r", WindowsVirtualKeyCode: 13}
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, key); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for an expression to have a value.
func (b *browser) until(expression, want string) {
	b.t.Helper()
	if !testenv.Wait(func() bool { return b.run(expression) == want }, 30*time.Second) {
		b.t.Fatalf("%s is %q, want %q. The page says:\n%s", expression, b.run(expression), want, b.text())
	}
}

// holds waits for a field to hold some words.
func (b *browser) holds(selector, words string) {
	b.t.Helper()
	b.until(`document.querySelector(`+quoted(selector)+`).value`, words)
}

func (b *browser) loses(words string) {
	b.t.Helper()
	b.until(`document.readyState === "complete" && document.body.innerText.includes(`+quoted(words)+`)`, "false")
}

// settled waits until every form takes a press.
func (b *browser) settled() {
	b.t.Helper()
	b.until(`document.readyState === "complete" && !document.querySelector("[aria-busy], [aria-disabled]")`, "true")
}

func (b *browser) phone() *browser {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(390, 780))
	return b
}

// tour opens each page at a phone's width and checks that it fits, and that each control has a name.
// With PANEL_SHOTS set to a folder, it also leaves pictures there: phone and desktop, light and dark.
func (b *browser) tour(name string, paths ...string) {
	b.t.Helper()
	const unnamed = `[...document.querySelectorAll("input:not([type=hidden]), select, textarea, button")].filter(e => !e.ariaLabel && !e.labels.length && !e.textContent.trim()).length`
	for _, path := range paths {
		b.do(chromedp.EmulateViewport(390, 780))
		b.visit(path)
		if text := b.text(); !strings.Contains(text, "Sign out") || strings.Contains(text, "Nothing to show") {
			b.t.Errorf("%s says: %s", path, text)
		}
		if got := b.run(`[document.documentElement.scrollWidth > innerWidth, ` + unnamed + `]`); got != "false,0" {
			b.t.Errorf("%s: too wide for a phone, and controls with no name: %s", path, got)
		}
		if dir := os.Getenv("PANEL_SHOTS"); dir != "" {
			file := filepath.Join(dir, name+strings.NewReplacer("/", "-", "?", "-", "=", "-").Replace(path))
			b.shoot(file + "-phone")
			b.do(chromedp.EmulateViewport(1280, 800))
			b.shoot(file + "-desktop")
		}
	}
}

func (b *browser) shoot(file string) {
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		var picture []byte
		if err == nil {
			picture, err = chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		}
		if err == nil {
			err = os.WriteFile(file+"-"+scheme+".png", picture, 0o644)
		}
		if err != nil {
			b.t.Fatal(err)
		}
	}
}
