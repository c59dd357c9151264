package index

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"

	"superagent/internal/text"
)

const maxTermBytes = 40

// Words cuts text into lower-case words without accents. A script that puts no spaces between words
// gives each pair of neighbouring characters, and each Han character too, which needs no dictionary.
// A camelCase name gives its parts as well as the whole.
func Words(s string) (words []string) {
	var run []rune
	var paired bool
	flush := func() {
		if paired {
			words = appendPairs(words, run)
		} else if len(run) > 0 {
			words = appendWord(words, run)
		}
		run = run[:0]
	}
	for _, r := range norm.NFKC.String(text.Valid(s)) {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if unspaced(r) != paired {
				flush()
				paired = !paired
			}
			run = append(run, unaccented(r))
		case unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r) && len(run) > 0:
			run = append(run, r)
		default:
			flush()
			if unicode.Is(unicode.So, r) && r != utf8.RuneError {
				words = append(words, string(r)) // an emoji
			}
		}
	}
	flush()
	return words
}

// unspaced includes Korean, whose spaces do not part a word from its particles.
func unspaced(r rune) bool {
	return r >= 0x0E00 &&
		(text.Unspaced(r) || unicode.In(r, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func unaccented(r rune) rune {
	if r >= utf8.RuneSelf && unicode.In(r, unicode.Latin, unicode.Greek) {
		r, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
	}
	return r
}

func appendPairs(words []string, run []rune) []string {
	for i, r := range run {
		if len(run) == 1 || unicode.Is(unicode.Han, r) {
			words = append(words, string(r))
		}
		if i+1 < len(run) {
			words = append(words, string(run[i:i+2]))
		}
	}
	return words
}

func appendWord(words []string, run []rune) []string {
	add := func(part []rune) { words = append(words, text.Head(strings.ToLower(string(part)), maxTermBytes)) }
	add(run)
	start := 0
	for i := 2; i < len(run)-1 && len(run) <= 2*maxTermBytes; i++ {
		if unicode.IsUpper(run[i]) && unicode.IsLower(run[i-1]) && unicode.IsLower(run[i+1]) {
			add(run[start:i])
			start = i
		}
	}
	if start > 0 {
		add(run[start:])
	}
	return words
}

// Terms is what the index keeps of words: their stems, without those that say nothing, unless there
// are no others.
func Terms(words []string) []string {
	if terms := Telling(words); len(terms) > 0 {
		return terms
	}
	return words
}

// Telling is Terms without its last resort: words that say nothing give none.
func Telling(words []string) []string {
	terms := make([]string, 0, len(words))
	for _, word := range words {
		if !stopWords()[word] {
			terms = append(terms, stem(word))
		}
	}
	return terms
}

func stem(word string) string {
	if word[0] < 'a' || word[0] > 'z' {
		return word
	}
	if base, ok := irregular()[word]; ok {
		word = base
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

func setOf(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}

// Locate is the offset of the stretch of s, of about size bytes, that holds the most of a query's terms.
func Locate(s, query string, size int) (best int) {
	query = text.Head(query, maxQueryBytes)
	wanted := Terms(append(Words(query), shortNouns(query)...))
	s = text.Head(s, maxText)
	most := 0
	for at := 0; at < len(s) && most < len(wanted); {
		stretch := text.Head(s[at:], size)
		terms, found := Terms(Words(stretch)), 0
		for _, term := range wanted {
			if slices.ContainsFunc(terms, func(other string) bool { return other == term || withParticle(term, other) }) {
				found++
			}
		}
		if found > most {
			best, most = at, found
		}
		step := text.Head(stretch, 2*size/3)
		if space := strings.LastIndexAny(step, " \n"); space > size/3 {
			step = step[:space+1]
		}
		at += max(len(step), 1)
	}
	return best
}
