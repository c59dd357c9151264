package text

import (
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxAddresses bounds what one text can make a task remember.
const maxAddresses = 1000

// Addresses lists the web addresses in a text, with or without their scheme, as Address spells them.
func Addresses(s string) (all []string) {
	ends := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("<>\"'`|\\，。；（）", r) }
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(s, "](", " ("), ends) {
		if i := strings.Index(word, "http"); i > 0 && strings.Contains(word[i:], "://") {
			word = word[i:]
		}
		word = strings.TrimRight(strings.TrimLeft(word, "([{*"), ".,;:!?*]}")
		for strings.Count(word, ")") > strings.Count(word, "(") && strings.HasSuffix(word, ")") {
			word = strings.TrimRight(word[:len(word)-1], ".,")
		}
		if address := Address(word); address != "" && !slices.Contains(all, address) {
			all = append(all, address)
		}
		if len(all) == maxAddresses {
			break
		}
	}
	return all
}

// Address is the one spelling of a web address, without scheme, fragment or final slash. It is "" for anything else.
func Address(word string) string {
	bare := !strings.Contains(word, "://")
	if len(word) > 4096 || (bare && (!strings.Contains(word, ".") || strings.Contains(word, "@"))) {
		return ""
	}
	if bare {
		word = "https://" + word
	}
	u, err := url.Parse(word)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil {
		return ""
	}
	if bare && !strings.Contains(strings.Trim(u.Host, "."), ".") {
		return ""
	}
	address := strings.ToLower(u.Host) + strings.TrimRight(u.EscapedPath(), "/")
	if u.RawQuery != "" {
		address += "?" + u.RawQuery
	}
	return address
}

// IsWebURL reports whether an address starts with http:// or https:// and names a host.
func IsWebURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// IsLoopback reports whether a host is this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// HasWord reports whether a name stands in a text by itself, and not as a part of a longer one.
func HasWord(s, name string) bool {
	inName := func(r rune) bool {
		return r == '_' || (r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)))
	}
	for from := 0; name != ""; {
		i := strings.Index(s[from:], name)
		if i < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(s[:from+i])
		after, _ := utf8.DecodeRuneInString(s[from+i+len(name):])
		if !inName(before) && !inName(after) {
			return true
		}
		from += i + 1
	}
	return false
}
