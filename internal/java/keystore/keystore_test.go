package keystore

import (
	"errors"
	"os"
	"testing"
)

// hadoop.jceks was made by `hadoop credential create`, and keytool.jceks by keytool's -genkeypair and -importpass.
func TestSecret(t *testing.T) {
	for _, c := range []struct {
		file, password, alias, want string
		err                         error
	}{
		{"testdata/hadoop.jceks", "none", "shop.password", "s3cret&Word", nil},
		{"testdata/hadoop.jceks", "none", "Other.Alias", "second", nil},
		{"testdata/hadoop.jceks", "none", "missing", "", ErrNoAlias},
		{"testdata/hadoop.jceks", "other", "shop.password", "", ErrPassword},
		{"testdata/keytool.jceks", "changeit", "z", "typed-z", nil},
		{"testdata/keytool.jceks", "changeit", "pair", "", ErrNoAlias},
		{"keystore.go", "none", "a", "", ErrFormat},
	} {
		file, err := os.ReadFile(c.file)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Secret(file, c.password, c.alias); string(got) != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s in %s: got %q, %v", c.alias, c.file, got, err)
		}
	}
}
