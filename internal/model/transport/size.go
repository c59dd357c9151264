package transport

import (
	"unicode"

	"superagent/internal/model"
)

// size is how much a request or an answer holds.
type size struct{ bytes, images int }

// tokens errs high for prose, as an estimate that budgets rely on should.
func (s size) tokens() int64 { return int64((s.bytes+2)/3 + 1500*s.images) }

func (s *size) addTurn(turn model.Turn) {
	s.images += len(turn.Images)
	eachText(turn, func(text string) { s.bytes += len(text) })
}

func measure(req model.Request) size {
	s := size{bytes: len(req.System)}
	for _, tool := range req.Tools {
		s.bytes += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	for _, turn := range req.Turns {
		s.addTurn(turn)
	}
	return s
}

func eachText(turn model.Turn, visit func(string)) {
	visit(turn.Text)
	for _, result := range turn.Results {
		visit(result.Text)
	}
	for _, call := range turn.Calls {
		visit(call.Args)
	}
}

// fewestTokens is a count that no server can go below without having dropped something. It goes by
// words, since a long run of spaces or dashes can be one token. It leaves the tools out, which
// servers rewrite as they please.
func fewestTokens(req model.Request) (tokens int64) {
	count := func(text string) {
		words, ideographs, inWord := 0, 0, false
		for _, r := range text {
			ideograph := r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r)
			letter := !ideograph && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r))
			if ideograph {
				ideographs++
			} else if letter && !inWord {
				words++
			}
			inWord = letter
		}
		tokens += int64(min(words+ideographs/3, len(text)/5))
	}
	count(req.System)
	for _, turn := range req.Turns {
		eachText(turn, count)
	}
	return tokens
}
