package workflow

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"flowd/internal/lineage"
)

const (
	// masked stands for a secret.
	masked = "***"
	// shortestSecret keeps a password such as "a" from blanking out ordinary text.
	shortestSecret = 4
)

// Secrets are the values that a run's records and logs must not show, longest first.
type Secrets []string

// Secrets gives the credentials that the definition holds, the values of the secret parameters and of the
// properties that are named like credentials, and the passwords in the other properties' URLs.
func (w *Workflow) Secrets() Secrets {
	var values []string
	for name, value := range w.Properties {
		if w.isSecret(name) {
			values = append(values, value)
		} else {
			values = append(values, CredentialsIn(value)...)
		}
	}
	return w.Credentials.With(values...)
}

// With returns the secrets and some more. It does not change s.
func (s Secrets) With(values ...string) Secrets {
	secrets := slices.Clip(s)
	for _, value := range values {
		if len(value) >= shortestSecret && value != "true" && value != "false" {
			secrets = append(secrets, value)
		}
	}
	if len(secrets) == len(s) {
		return s
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(secrets)
}

// AlsoSpelled adds each secret as it looks once it is escaped in some way.
func (s Secrets) AlsoSpelled(escape func(string) string) Secrets {
	spelled := make([]string, len(s))
	for i, secret := range s {
		spelled[i] = escape(secret)
	}
	return s.With(spelled...)
}

func (w *Workflow) isSecret(name string) bool {
	return IsCredentialName(name) || slices.ContainsFunc(w.Params, func(p Param) bool { return p.Secret && p.Name == name })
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

// Shown gives a copy of the workflow with every secret masked: in its properties, its steps and its files, which
// are then UTF-8.
func (w *Workflow) Shown() *Workflow {
	shown, secrets := *w, w.Secrets()
	shown.Properties, shown.Submitted, shown.Credentials = w.ShownProperties(), nil, nil
	// A definition's own file has its values as XML or YAML writes them.
	secrets = secrets.AlsoSpelled(strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace).
		AlsoSpelled(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace).AlsoSpelled(strings.NewReplacer("'", "''").Replace)
	mask := func(t Text) (Text, error) {
		t.Value = secrets.Mask(t.Value)
		return t, nil
	}
	_ = rewriteTexts(reflect.ValueOf(&shown.Steps).Elem(), mask) // it fails only if mask does
	_ = rewriteTexts(reflect.ValueOf(&shown.Params).Elem(), mask)
	shown.Warnings = secrets.MaskProblems(w.Warnings)
	shown.Snapshot.Files = make(map[string]File, len(w.Snapshot.Files))
	for name, file := range w.Snapshot.Files {
		shown.Snapshot.Files[name] = File{Data: []byte(secrets.Mask(file.Text()))}
	}
	return &shown
}

// Mask hides the secrets in a text.
func (s Secrets) Mask(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, masked)
	}
	return text
}

// MaskMessage is Mask for an error or a warning, which may quote a value and cut it short. It also hides the
// start of a secret where a quotation ends.
func (s Secrets) MaskMessage(text string) string {
	text = s.Mask(text)
	for _, secret := range s {
		var out strings.Builder
		for at := strings.Index(text, secret[:shortestSecret]); at >= 0; at = strings.Index(text, secret[:shortestSecret]) {
			end := at
			for end < len(text) && end-at < len(secret) && text[end] == secret[end-at] {
				end++
			}
			if rest := text[end:]; strings.HasPrefix(rest, "...") || strings.ContainsAny(rest[:min(len(rest), 1)], `'"`) {
				out.WriteString(text[:at] + masked)
			} else {
				out.WriteString(text[:end])
			}
			text = text[end:]
		}
		text = out.String() + text
	}
	return text
}

// MaskPart masks the start of a stream's unmasked bytes, and holds back the rest, which may be where a secret begins.
func (s Secrets) MaskPart(text string) (done, held string) {
	cut := len(text)
	for _, secret := range s {
		for start := max(len(text)-len(secret)+1, 0); start < cut; start++ {
			if strings.HasPrefix(secret, text[start:]) {
				cut = start
			}
		}
	}
	// A whole secret that lies across the cut is masked now.
	for _, secret := range s {
		from := max(cut-len(secret)+1, 0)
		if at := strings.Index(text[from:], secret); at >= 0 && from+at < cut {
			cut = from + at + len(secret)
		}
	}
	return s.Mask(text[:cut]), text[cut:]
}

// MaskError masks an error's text, and keeps its identity.
func (s Secrets) MaskError(err error) error {
	if err == nil {
		return nil
	}
	if text := s.MaskMessage(err.Error()); text != err.Error() {
		return maskedError{text, err}
	}
	return err
}

type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }

func (e maskedError) Unwrap() error { return e.cause }

// MaskProblems masks a copy of some problems.
func (s Secrets) MaskProblems(problems []Problem) []Problem {
	problems = slices.Clone(problems)
	for i := range problems {
		problems[i].Message = s.MaskMessage(problems[i].Message)
	}
	return problems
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
	statement.Text, statement.Expanded, statement.Error = s.Mask(statement.Text), s.Mask(statement.Expanded), s.MaskMessage(statement.Error)
	statement.PlanReason, statement.Warnings = s.Mask(statement.PlanReason), s.maskAll(statement.Warnings)
	statement.Reads, statement.Writes = lineage.Masked(statement.Reads, s.Mask), lineage.Masked(statement.Writes, s.Mask)
	statement.Strict = slices.Clone(statement.Strict)
	for i := range statement.Strict {
		statement.Strict[i].Message = s.Mask(statement.Strict[i].Message)
		statement.Strict[i].Fix = s.Mask(statement.Strict[i].Fix)
	}
	if statement.Result != nil {
		result := *statement.Result
		result.Columns, result.Rows = s.maskAll(result.Columns), slices.Clone(result.Rows)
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
