package regex

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func mustCompile(t interface{ Fatal(...any) }, source string) *Pattern {
	p, err := Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestReplaceAll(t *testing.T) {
	for _, c := range [][4]string{
		{`\d+`, "a1b22", "#", "a#b#"},
		{`[^0-9]`, "é1-2", "", "12"},
		{`.*`, "abc", "X", "XX"},
		{``, "aé", "-", "-a-é-"},
		{`(?<y>\d+)-(\d+)`, "1-2", `$2\$${y}$11`, "2$111"},
		{`(?<=\d)(?=(\d{3})+$)`, "1234567", ",", "1,234,567"},
		{`$`, "a\r\n", "!", "a!\r\n!"},
		{`(?m)^`, "a\r\nb\n", ">", ">a\r\n>b\n"},
		{`\b`, "é a", "|", "|é| |a|"},
		{`[a-z&&[^aeiou]]`, "hello", "", "eo"},
		{`[^a-z&&[^ ]]`, "a1 b-", "", "a b"},
		{`[]a-c-]`, "]b-d", "", "d"},
		{`[\w-.]+`, "a-b.c d", "x", "x x"},
		{`\Qa.\E+`, "a.. ab", "", " ab"},
		{`(?i)é|k`, "ÉéK\u212a", "", "É\u212a"},
		{`(?iu)é`, "Éé", "", ""},
		{`(?x) a b # note`, "ab", "c", "c"},
		{`a++a`, "aaa", "", "aaa"},
		{`(a)\1`, "aab", "", "b"},
		{`\p{IsHan}|\p{Punct}|\P{ASCII}`, "a中!é", "", "a"},
		{`\x41\0102\u0043\x{1F600}\uD83D\uDE00`, "ABC😀😀", "", ""},
		{`[\ud800-\udfff]|[^\s\S]`, "a😀", "", "a😀"},
		{`a{1001}`, strings.Repeat("a", 1002), "", "a"},
	} {
		if got, err := mustCompile(t, c[0]).ReplaceAll(c[1], c[2]); got != c[3] || err != nil {
			t.Errorf("%q on %q: got %q, %v; want %q", c[0], c[1], got, err, c[3])
		}
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		limit         int
		want          []string
	}{
		{",", ",a,,", -1, []string{"", "a", "", ""}},
		{",", ",a,,", 0, []string{"", "a"}},
		{",", "", 0, []string{""}},
		{":", "a:b:c", 2, []string{"a", "b:c"}},
		{"", "ab", -1, []string{"a", "b", ""}},
	} {
		if got, _ := mustCompile(t, c.pattern).Split(nil, c.text, c.limit); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestFullMatchTriesEveryAlternative(t *testing.T) {
	p := mustCompile(t, "(a|ab)(c)?")
	if match, _ := p.FullMatch(nil, "ab"); !slices.Equal(match, Match{0, 2, 0, 2, -1, -1}) {
		t.Errorf("got %v", match)
	}
	if whole, _ := p.Matches("abx"); whole {
		t.Error("matched a prefix")
	}
}

func TestFaults(t *testing.T) {
	for _, source := range []string{`(`, `)`, `[a`, `[]`, `*`, `a**`, `{`, `a{2,1}`, `\`, `\y`, `[z-a]`, `\p{Nope}`, `(?P<a>b)`, strings.Repeat("(", 1e5)} {
		if _, err := Compile(source); !errors.Is(err, ErrSyntax) {
			t.Errorf("%.20q: got %v", source, err)
		}
	}
	for _, replacement := range []string{`$`, `$1`, `${a}`, `\`} {
		if _, err := mustCompile(t, "a").ReplaceAll("a", replacement); !errors.Is(err, ErrReplacement) {
			t.Errorf("%q: got %v", replacement, err)
		}
	}
}

func TestEnginesAgree(t *testing.T) {
	pieces := []string{"a", "b", "é", ".", `\w`, `[^a]`, "(", ")", "(?:", "|", "*", "+", "?", "{2}", "^", "$", `\b`, "(?i)", "(?s)"}
	rapid.Check(t, func(t *rapid.T) {
		p, err := Compile(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "pattern"), ""))
		if err != nil {
			return
		}
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aAb é\n")), 0, 8, -1).Draw(t, "text")
		var chosen, backtracked []int
		err = errors.Join(
			p.scan(text, -1, func(m Match) { chosen = append(chosen, m...) }),
			p.backtrack(new(scratch), text, -1, func(m Match) { backtracked = append(backtracked, m...) }))
		if err != nil || !slices.Equal(chosen, backtracked) {
			t.Fatalf("%v against %v: %v", chosen, backtracked, err)
		}
	})
}
