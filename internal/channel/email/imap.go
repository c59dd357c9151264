package email

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// connect logs in. The connection ends with ctx. news, if set, is signalled when mail arrives.
func (b *mailbox) connect(ctx context.Context, news chan<- struct{}) (*imapclient.Client, error) {
	conn, err := b.dial(ctx, b.in)
	if err != nil {
		return nil, fmt.Errorf("connecting to the IMAP server: %w", err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = conn.Close() }).Stop()
	options := &imapclient.Options{TLSConfig: b.tls(b.in), UnilateralDataHandler: &imapclient.UnilateralDataHandler{
		Mailbox: func(*imapclient.UnilateralDataMailbox) {
			select {
			case news <- struct{}{}:
			default:
			}
		}}}
	var c *imapclient.Client
	if b.in.implicit || b.in.plain {
		c = imapclient.New(conn, options)
		err = c.WaitGreeting()
	} else {
		c, err = imapclient.NewStartTLS(conn, options)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to the IMAP server: %w", err)
	}
	if b.tokens == nil {
		err = c.Login(b.user(), b.password).Wait()
	} else if token, failed := b.tokens.Token(ctx); failed != nil {
		return nil, failed
	} else {
		err = c.Authenticate(xoauth2{b.user(), token})
	}
	if err != nil {
		b.tokens.Rejected()
		return nil, fmt.Errorf("logging in to the IMAP server as %s: %w; check user and password_env or oauth", b.user(), err)
	}
	if c.Caps().Has(imap.CapID) {
		_, _ = c.ID(&imap.IDData{Name: "Superagent"}).Wait() // some providers open no folder without it
	}
	return c, nil
}

// xoauth2 is the SASL mechanism of Gmail and Microsoft 365, which the library lacks.
type xoauth2 struct{ user, token string }

func (x xoauth2) Start() (string, []byte, error) {
	return "XOAUTH2", []byte("user=" + x.user + "\x01auth=Bearer " + x.token + "\x01\x01"), nil
}

// Next answers the server's account of a refusal with nothing, upon which it refuses.
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }

// folder is a folder by its name, or by its use when it has none.
type folder struct {
	name string
	use  imap.MailboxAttr
}

func (b *mailbox) sentFolder() folder   { return folder{b.Sent, imap.MailboxAttrSent} }
func (b *mailbox) draftsFolder() folder { return folder{b.Drafts, imap.MailboxAttrDrafts} }

var errNoFolder = errors.New("the mailbox has no such folder")

func (f folder) find(c *imapclient.Client) (string, error) {
	if f.name != "" {
		return f.name, nil
	}
	all, err := c.List("", "*", nil).Collect()
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(all, func(d *imap.ListData) bool { return slices.Contains(d.Attrs, f.use) }); i >= 0 {
		return all[i].Mailbox, nil
	}
	use := strings.ToLower(string(f.use[1:]))
	for _, d := range all {
		name := strings.TrimPrefix(strings.ToLower(d.Mailbox), "inbox"+string(d.Delim))
		if name == use || name == use+" items" || name == use+" messages" {
			return d.Mailbox, nil
		}
	}
	return "", fmt.Errorf("%w: name the one for %s mail in the key %q", errNoFolder, strings.TrimSuffix(use, "s"), use)
}

// open selects the folder, to be read only, and returns its name.
func (f folder) open(c *imapclient.Client) (string, error) {
	name, err := f.find(c)
	if err != nil {
		return "", err
	}
	if _, err := c.Select(name, &imap.SelectOptions{ReadOnly: true}).Wait(); err != nil {
		return "", fmt.Errorf("opening the folder %s: %w", name, err)
	}
	return name, nil
}

func (f folder) source() source {
	if f.use == imap.MailboxAttrSent {
		return sentFolder
	}
	return received
}

// file makes sure that a folder holds our mail with an ID, adding raw unless that is nil. It reports
// whether the mail is there.
func (b *mailbox) file(ctx context.Context, f folder, id string, raw []byte, flags ...imap.Flag) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	c, err := b.connect(ctx, nil)
	if err != nil {
		return false, err
	}
	name, err := f.open(c)
	if err != nil {
		return false, err
	}
	either := [2]imap.SearchCriteria{*byHeader("Message-ID", id), *byHeader(originalID, id)}
	found, err := c.UIDSearch(&imap.SearchCriteria{Or: [][2]imap.SearchCriteria{either}}, nil).Wait()
	if err != nil {
		return false, err
	} else if there := len(found.AllUIDs()) > 0; there || raw == nil {
		return there, nil
	}
	command := c.Append(name, int64(len(raw)), &imap.AppendOptions{Flags: flags})
	_, err = command.Write(raw)
	if err = errors.Join(err, command.Close()); err == nil {
		_, err = command.Wait()
	}
	return err == nil, err
}
