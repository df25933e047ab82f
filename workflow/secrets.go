package workflow

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// masked stands for a secret.
	masked = "***"
	// shortestSecret keeps a password such as "a" from blanking out ordinary text.
	shortestSecret = 4
)

var credentialName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(password|passwd|passphrase|pwd|(^|[._-]|db)pass|(?-i:Pass)|secret|token|(api|access|secret|private)[._-]?key)$`)
})

// passwordInURL finds user:PASSWORD@ and password=PASSWORD, as connection strings have them.
var passwordInURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)//[^/@:\s]*:([^/@\s]+)@|[?&;](?:\w*password|pwd)=([^&;\s]+)`)
})

// Secrets are the values that a run's records and logs must not show, longest first.
type Secrets []string

// Secrets gives the values of the secret parameters and of the properties that are named like credentials, and the
// passwords in URLs.
func (w *Workflow) Secrets() Secrets {
	var values []string
	for name, value := range w.Properties {
		if w.isSecret(name) {
			values = append(values, value)
		} else if strings.Contains(value, "://") {
			for _, match := range passwordInURL().FindAllStringSubmatch(value, -1) {
				values = append(values, match[1]+match[2])
			}
		}
	}
	return Secrets{}.With(values...)
}

// With returns a copy that holds more secrets.
func (s Secrets) With(values ...string) Secrets {
	secrets := slices.Clone(s)
	for _, value := range values {
		if len(value) >= shortestSecret && value != "true" && value != "false" {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return secrets
}

func (w *Workflow) isSecret(name string) bool {
	return credentialName().MatchString(name) ||
		slices.ContainsFunc(w.Params, func(p Param) bool { return p.Secret && p.Name == name })
}

// ShownProperties gives the properties with their secrets masked.
func (w *Workflow) ShownProperties() map[string]string {
	shown := maps.Clone(w.Secrets().MaskValues(w.Properties))
	for name := range shown {
		if w.isSecret(name) {
			shown[name] = masked
		}
	}
	return shown
}

// Mask hides the secrets in a text.
func (s Secrets) Mask(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, masked)
	}
	return text
}

// Blot is Mask for a text whose offsets must stay as they are.
func (s Secrets) Blot(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, strings.Repeat("*", len(secret)))
	}
	return text
}

// MaskValues masks a map's values. It does not change the map.
func (s Secrets) MaskValues(values map[string]string) map[string]string {
	if len(s) == 0 {
		return values
	}
	values = maps.Clone(values)
	for name, value := range values {
		values[name] = s.Mask(value)
	}
	return values
}

// MaskStatement masks every text of a statement that could quote a secret.
func (s Secrets) MaskStatement(statement Statement) Statement {
	if len(s) == 0 {
		return statement
	}
	statement.Text, statement.Expanded, statement.Error = s.Mask(statement.Text), s.Mask(statement.Expanded), s.Mask(statement.Error)
	statement.Warnings = s.maskAll(statement.Warnings)
	statement.Strict = slices.Clone(statement.Strict)
	for i := range statement.Strict {
		statement.Strict[i].Message = s.Mask(statement.Strict[i].Message)
	}
	if statement.Result != nil {
		result := *statement.Result
		result.Rows = slices.Clone(result.Rows)
		for i, row := range result.Rows {
			result.Rows[i] = s.maskAll(row)
		}
		statement.Result = &result
	}
	return statement
}

func (s Secrets) maskAll(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = s.Mask(text)
	}
	return texts
}
