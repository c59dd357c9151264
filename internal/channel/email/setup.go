package email

import "superagent/internal/channel"

// setups are what `init` and the panel ask.
var setups = []channel.Setup{{
	Questions: []channel.Question{
		{Key: "address", Words: "The agent's own address"},
		{Key: "imap", Words: "Its IMAP server, such as imaps://mail.example.com"},
		{Key: "smtp", Words: "Its SMTP server, such as smtps://mail.example.com"},
		{Key: "password_env", Words: "Its password", Variable: "MAIL_PASSWORD"},
	},
}, {
	Name:     "mailbox",
	Personal: true,
	Caution: "This is your own mail. It reads the last 90 days, tells you what matters, and sends nothing without your yes.\n" +
		"Gmail, iCloud, Yahoo and Fastmail want an app password here. For Microsoft, see docs/channels/email.md.",
	Questions: []channel.Question{
		{Key: "address", Words: "Your mail address"},
		{Key: "imap", Words: "The server that receives your mail (IMAP)", Usual: func(a map[string]string) string { return usualServers(a)[0] }},
		{Key: "smtp", Words: "The server that sends it (SMTP)", Usual: func(a map[string]string) string { return usualServers(a)[1] }},
		{Key: "password_env", Words: "Your mail password", Variable: "MAILBOX_PASSWORD"},
		{Key: "display_name", Words: "Your name as others should see it, if that is longer"},
		{Key: "signature", Words: "A line to sign your mail with, if you like"},
	},
}}

// usualServers suggests the IMAP and the SMTP server for the address that was given. The person sees them
// before any password goes there.
func usualServers(answers map[string]string) [2]string {
	switch domain := domainOf(answers["address"]); domain {
	case "gmail.com", "googlemail.com":
		return [2]string{"imaps://imap.gmail.com", "smtps://smtp.gmail.com"}
	case "icloud.com", "me.com", "mac.com":
		return [2]string{"imaps://imap.mail.me.com", "smtp://smtp.mail.me.com"}
	case "yahoo.com":
		return [2]string{"imaps://imap.mail.yahoo.com", "smtps://smtp.mail.yahoo.com"}
	default:
		return [2]string{"imaps://imap." + domain, "smtps://smtp." + domain}
	}
}
