package feishu

import (
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/coder/websocket"

	"superagent/internal/channel/chatkit"
)

// Run implements channel.Channel.
func (a *app) Run(ctx context.Context) error {
	// A new app has no bot until a version is published, and the console lets nobody choose the long
	// connection for that version unless a client is connected. So that fault only shows in the health.
	_, err := a.me(ctx)
	unpublished := chatkit.RefusalIn(err).Code == strconv.Itoa(noBot)
	if err != nil && !unpublished {
		return err
	}
	if a.encryptKey != "" {
		return a.Sweep(ctx, time.Hour, a.catchUp) // Feishu retries for seven hours
	}
	return a.listen(ctx, unpublished)
}

func (a *app) listen(ctx context.Context, unpublished bool) error {
	mark, err := a.Mark(ctx)
	if err != nil {
		return err
	}
	var endpoint struct {
		Data struct {
			URL          string
			ClientConfig struct{ PingInterval int }
		}
	}
	err = a.exchange(
		ctx,
		"a long connection",
		chatkit.Request{
			URL:  "/callback/ws/endpoint",
			Body: chatkit.JSON(chatkit.Object{"AppID": a.id, "AppSecret": a.secret}),
		},
		&endpoint,
	)
	if err != nil {
		return err
	}
	socket, err := a.Dial(ctx, endpoint.Data.URL)
	if err != nil {
		return err
	}
	defer socket.Close()
	address, _ := url.Parse(endpoint.Data.URL) // it has just been dialled
	service, _ := strconv.ParseUint(address.Query().Get("service_id"), 10, 32)
	every := cmp.Or(a.ping, time.Duration(max(endpoint.Data.ClientConfig.PingInterval, 0))*time.Second, 2*time.Minute)
	socket.Beat(0, every,
		func() { socket.Write(websocket.MessageBinary, newFrame(service, 0, [2]string{"type", "ping"})) })
	if err := a.catchUp(ctx, mark); err != nil {
		return err
	}
	a.Connected()
	for parts := (joiner{}); ; {
		received, err := socket.Next()
		if err != nil {
			return err
		}
		if unpublished {
			_, err := a.me(ctx) // at each pong, so that the health mends before anyone writes
			unpublished = err != nil
		}
		f, err := parseFrame(received.Data)
		if err != nil {
			a.Skip(err)
			continue
		}
		if payload, whole := parts.add(f); whole && f.headers["type"] == "event" {
			if err := a.store(ctx, payload); err != nil {
				return err
			}
			socket.Write(websocket.MessageBinary, appendBytes(f.head, fieldPayload, []byte(`{"code":200}`)))
		}
		if err := mark.Advance(ctx, received.At); err != nil {
			return err
		}
	}
}

// ServeHTTP takes Feishu's events and card callbacks.
func (a *app) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if a.encryptKey == "" {
		http.Error(w, "this channel uses the long connection; set encrypt_key_env to take webhooks", http.StatusNotFound)
		return
	}
	body, ok := chatkit.HookBody(w, r)
	if !ok {
		return
	}
	plain := decrypt(body, a.encryptKey)
	var check struct{ Type, Challenge string }
	if json.Unmarshal(plain, &check) == nil && check.Type == "url_verification" { // the one request that is not signed
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(chatkit.JSON(chatkit.Object{"challenge": check.Challenge}).Data)
		return
	}
	sum := sha256.Sum256(
		append([]byte(r.Header.Get("X-Lark-Request-Timestamp")+r.Header.Get("X-Lark-Request-Nonce")+a.encryptKey), body...),
	)
	if subtle.ConstantTimeCompare(fmt.Appendf(nil, "%x", sum), []byte(r.Header.Get("X-Lark-Signature"))) != 1 {
		http.Error(w, "the signature is wrong", http.StatusUnauthorized)
		return
	}
	a.Stored(w, r, func(ctx context.Context) error { return a.store(ctx, plain) })
}

// decrypt returns the body as it is when it holds nothing that could be decrypted.
func decrypt(body []byte, encryptKey string) []byte {
	var sealed struct{ Encrypt []byte }
	if json.Unmarshal(body, &sealed) != nil || len(sealed.Encrypt) < 2*aes.BlockSize ||
		len(sealed.Encrypt)%aes.BlockSize != 0 {
		return body
	}
	key := sha256.Sum256([]byte(encryptKey))
	block, _ := aes.NewCipher(key[:]) // the size is right
	iv := sealed.Encrypt[:aes.BlockSize]
	plain := sealed.Encrypt[aes.BlockSize:]
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(plain, plain)
	return plain[:len(plain)-min(int(plain[len(plain)-1]), aes.BlockSize)]
}

// catchUp stores what was said since the mark in each group, and in the direct chats and threads
// that were lately active, which Feishu does not list.
func (a *app) catchUp(ctx context.Context, mark *chatkit.Mark) error {
	if mark.New {
		return nil
	}
	since := mark.Since().Truncate(time.Millisecond)
	groups, err := list[message](ctx, a, "the bot's groups", "/im/v1/chats", url.Values{})
	if err != nil && !chatkit.Lasting(err) { // a missing scope is in the health, and must not stop live events
		return err
	}
	chats, err := a.Recent(ctx, "direct")
	if err != nil {
		return err
	}
	threads, err := a.Recent(ctx, "threads")
	if err != nil {
		return err
	}
	for _, g := range groups {
		chats = append(chats, g.Chat)
	}
	var missed []chatkit.Missed
	read := func(kind string, ids []string) error {
		for _, id := range ids {
			items, err := list[item](
				ctx,
				a,
				"history",
				"/im/v1/messages",
				url.Values{"container_id_type": {kind}, "container_id": {id},
					"start_time": {strconv.FormatInt(since.Unix(), 10)}, "sort_type": {"ByCreateTimeAsc"}},
			)
			if err != nil && !chatkit.Lasting(err) {
				return err
			}
			for _, it := range items {
				if it.Thread != "" && !slices.Contains(threads, it.Thread) {
					threads = append(threads, it.Thread)
				}
				if at := timeOf(it.Created); !it.Deleted && !at.Before(since) {
					missed = append(
						missed,
						chatkit.Missed{Time: at, Store: func() error { return a.storeMessage(ctx, it.asMessage()) }},
					)
				}
			}
		}
		return nil
	}
	if err := read("chat", chats); err != nil {
		return err
	}
	if err := read("thread", threads); err != nil {
		return err
	}
	return chatkit.Replay(missed)
}
