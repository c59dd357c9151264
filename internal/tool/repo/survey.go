package repo

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// scriptStart finds the task's temporary folder by its own name where it can. As /tmp it also shows
// whatever else the sandbox has mounted below that.
const scriptStart = `set -e
tmp=$HOME/../tmp
[ -d "$tmp" ] || tmp=$TMPDIR`

// surveyScript lists what a task has left in its folder, its home and its temporary folder, without what
// package managers keep. Each of those places has a line that starts with >, and then come its files. A
// repository that holds work found nowhere else has a line that starts with !. Stashes and commits count,
// and so do files that are neither committed nor ignored. Any other has one with @, and = before each file
// that it tracks.
const surveyScript = scriptStart + `
search() {
  find . \( -name node_modules -o -name site-packages -o -name __pycache__ -o -name .cache -o -name .npm \
    -o -name .cargo -o -name .rustup -o -name .gradle -o -name .m2 -o -path ./go/pkg \
    -o -name '.tidy-*' \) -prune -o "$@"
}
repository() {
  changed=
  bare=$(git -C "$1" rev-parse --is-bare-repository) || changed=unknown
  if [ "$bare" = false ]; then changed=$(git -C "$1" status --porcelain) || changed=unknown; fi
  commits=$(git -C "$1" rev-list --max-count=1 --ignore-missing HEAD --branches --glob='refs/stash*' \
    --not --remotes $PUSHED --) || commits=unknown
  if [ -n "$changed$commits" ]; then
    printf '!%s\n' "$1"
  else
    printf '@%s\n' "$1"
    git -C "$1" -c core.quotePath=false ls-files | sed 's/^/=/'
  fi
}
place() (
  cd "$2"
  echo ">$1"
  search -name .git -prune -o -type f -print
  search -name .git -prune -print -o -name HEAD -type f -print | while IFS= read -r found; do
    dir=${found%/*}
    if [ "${found##*/}" = .git ] || [ -d "$dir/objects" -a -d "$dir/refs" ]; then repository "$dir"; fi
  done
)
{ place . .; place '~' "$HOME"; place /tmp "$tmp"; } >"$HOME/$LIST"`

// survey is what that script found. Paths start with "./", "~/" or "/tmp/".
type survey struct {
	repositories []string
	unpushed     []string        // those of them that hold work found nowhere else
	loose        []string        // the files that no clean repository tracks
	tracked      map[string]bool // the folders that hold any that one does
}

func parseSurvey(listing string) survey {
	s := survey{tracked: map[string]bool{}}
	files := map[string]bool{}
	var place, repository string
	for line := range strings.Lines(listing) {
		mark, rest := line[0], strings.TrimSuffix(line[1:], "\n")
		switch mark {
		case '>':
			place = rest
		case '.':
			files[place+rest] = true
		case '!', '@':
			repository = place + strings.TrimPrefix(rest, ".")
			s.repositories = append(s.repositories, repository)
			if mark == '!' {
				s.unpushed = append(s.unpushed, repository)
			}
		case '=':
			file := repository + "/" + rest
			delete(files, file)
			for dir := parent(file); dir != "" && !s.tracked[dir]; dir = parent(dir) {
				s.tracked[dir] = true
			}
		}
	}
	s.loose = slices.Sorted(maps.Keys(files))
	return s
}

// parent is path.Dir that keeps the "./", and ends in "".
func parent(file string) string { return file[:max(strings.LastIndex(file, "/"), 0)] }

// depth counts the folders between a path and its place.
func depth(file string) int { return strings.Count(strings.TrimPrefix(file, "/"), "/") - 1 }

// withOwn adds to some files all others that lie in the task's own folder, outside any repository.
func (s survey) withOwn(files []string) []string {
	all := slices.Clone(files)
	for _, file := range s.loose {
		inRepository := slices.ContainsFunc(s.repositories, func(top string) bool { return strings.HasPrefix(file, top+"/") })
		if strings.HasPrefix(file, "./") && !inRepository && !slices.Contains(files, file) {
			all = append(all, file)
		}
	}
	return all
}

// named lists the loose files that some reports point to, by their own names or by a folder's.
func (s survey) named(reports string) (files []string) {
	byName := map[string][]string{}
	seen := map[string]bool{}
	for _, file := range s.loose {
		for p := file; depth(p) >= 0 && !s.tracked[p] && !seen[p]; p = parent(p) {
			seen[p] = true
			byName[path.Base(p)] = append(byName[path.Base(p)], p)
		}
	}
	meant := map[string]bool{}
	for name, paths := range byName {
		if strings.Contains(reports, name) {
			for _, p := range likeliest(reports, paths) {
				meant[p] = true
			}
		}
	}
	for _, file := range s.loose {
		p := file
		for p != "" && !meant[p] {
			p = parent(p)
		}
		if p != "" {
			files = append(files, file)
		}
	}
	return files
}

// likeliest picks, among paths that end in one name, those that are mentioned with their folder, and
// those nearest to the top. A report that names README.md does not mean the copy in every library.
func likeliest(reports string, paths []string) (picked []string) {
	top := depth(slices.MinFunc(paths, func(a, b string) int { return depth(a) - depth(b) }))
	for _, p := range paths {
		name := path.Base(p)
		// Deep in a tree, a name such as "build" is more often just a word.
		unmistakable := top == 0 || strings.Contains(name, ".")
		withFolder := mentions(reports, path.Base(parent(p))+"/"+name, true)
		if withFolder || (depth(p) == top && mentions(reports, name, unmistakable)) {
			picked = append(picked, p)
		}
	}
	return picked
}

// mentions reports whether a text has a whole name, and not as a step on the way to another. Unless a
// bare word will do, the name must be quoted or stand beside a slash.
func mentions(text, name string, bare bool) bool {
	inName := func(r rune) bool {
		return r == '_' || r == '-' || (r < unicode.MaxLatin1 && (unicode.IsLetter(r) || unicode.IsDigit(r)))
	}
	for at := 0; ; at++ {
		found := strings.Index(text[at:], name)
		if found < 0 {
			return false
		}
		at += found
		rest := text[at+len(name):]
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, size := utf8.DecodeRuneInString(rest)
		next, _ := utf8.DecodeRuneInString(rest[size:])
		goesOn := inName(after) || ((after == '.' || after == '/') && inName(next))
		marked := after == '/' || strings.ContainsRune("/`\"'", before)
		if !inName(before) && before != '.' && !goesOn && (bare || marked) {
			return true
		}
	}
}
