package workflow

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCredentialsIn(t *testing.T) {
	for text, want := range map[string][]string{
		"jdbc:mysql://db/shop?user=etl&password=s%3Dcret&ssl=true":  {"s%3Dcret", "s=cret"},
		"jdbc:hive2://h:10000/;trustStorePassword=secret1;ssl=true": {"secret1"},
		"jdbc:sqlserver://db;PWD={a;b c};user=etl":                  {"a;b c"},
		"https://etl:p@ss@host/repo.git":                            {"p@ss"},
		"sqoop import --password 'two words' --table a":             {"two words"},
		"export DB_PASSWORD=secret1":                                {"secret1"},
		"set fs.s3a.secret.key = secret1;":                          {"secret1"},
		"jdbc:mysql://db/shop?password=ab":                          {"ab", "password=ab"},

		"SELECT * FROM a JOIN b ON a.token=b.token WHERE secret = 'none'": nil,
		"sqoop import --password-file /user/etl/pw --password $PASSWORD":  nil,
		"jdbc:mysql://db:3306/shop?password=${pw} mail@example.com":       nil,
		"PWD=/home/etl": nil,
	} {
		if got := CredentialsIn(text); !slices.Equal(got, want) {
			t.Errorf("%s: %q", text, got)
		}
	}
}

func TestAStreamIsMaskedWhereverItIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := Secrets{}.With(rapid.SliceOfN(rapid.StringMatching(`[ab]{4,7}`), 1, 3).Draw(t, "secrets")...)
		var out, held string
		parts := rapid.SliceOf(rapid.StringMatching(`[abc]{0,6}`)).Draw(t, "parts")
		for _, part := range parts {
			var done string
			done, held = secrets.MaskPart(held + part)
			if out += done; len(held) >= len(secrets[0]) {
				t.Fatalf("%q is held back", held)
			}
		}
		out += secrets.Mask(held)
		whole := strings.Join(parts, "")
		if secrets.Mask(out) != out || secrets.Mask(whole) == whole && out != whole {
			t.Fatalf("%q gives %q", whole, out)
		}
	})
}
