package workflow

import (
	"cmp"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"flowd/internal/textfile"
)

// maxSearchedFile keeps the search for credentials to scripts and settings, and out of data.
const maxSearchedFile = 256 << 10

// credentialEndings end the names of properties and options that hold credentials, once punctuation is left out.
var credentialEndings = []string{
	"password", "passwd", "pwd", "passphrase", "secret", "token", "authorization",
	"apikey", "accesskey", "secretkey", "privatekey", "accountkey", "webhook", "webhookurl",
}

// IsCredentialName reports whether a property, variable or header is named like a password or a key.
func IsCredentialName(name string) bool {
	name = strings.TrimSpace(name)
	lower := strings.ToLower(name)
	switch before, isPass := strings.CutSuffix(lower, "pass"); {
	case name == "PWD" || name == "OLDPWD": // a shell's folders
		return false
	case isPass: // but not bypass
		return strings.HasSuffix(name, "Pass") || strings.HasSuffix(before, "db") || strings.TrimRight(before, "._-") != before || before == ""
	case strings.Contains(lower, ".account.key."):
		return true
	}
	letters := strings.Map(func(r rune) rune {
		if r == '.' || r == '_' || r == '-' {
			return -1
		}
		return r
	}, lower)
	return slices.ContainsFunc(credentialEndings, func(ending string) bool { return strings.HasSuffix(letters, ending) })
}

// The ways in which a text gives a credential. Each pattern captures a name and then a value. They are narrow,
// since what they find is masked everywhere: a.token=b.token in a join must not count.
var namedCredentials = sync.OnceValue(func() []*regexp.Regexp {
	const quoted = `"([^"\n]*)"|'([^'\n]*)'`
	return []*regexp.Regexp{
		regexp.MustCompile(`[;?&]([\w.-]+)=(?:\{([^}\n]*)\}|([^;&#\s"'<]+))`),                                        // in a URL
		regexp.MustCompile(`(?:^|[\s"'])--([\w.-]+)[= ]+(?:` + quoted + `|([^\s"'<-][^\s"'<]*))`),                    // an option
		regexp.MustCompile(`(?i)(?:^|\bset\s+|\bexport\s+|-D\s*|conf\s+)([\w.:-]+)=(?:` + quoted + `|([^;\s"'<]+))`), // a setting
		regexp.MustCompile(`(?i)\bset\s+(\w+[.:][\w.:-]+)\s*=\s*([^;\s]+)`),
		regexp.MustCompile(`['"](\w+\.[\w.-]+)['"]\s*=\s*(?:` + quoted + `)`), // a table's property
	}
})

// userPassword finds user:password@ in a URL, and Oracle's user/password@.
var userPassword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:://[^/:@\s]*:([^/\s"'<]+)|jdbc:oracle:\w+:[^/@\s]+/([^@\s]+))@`)
})

// xmlProperty finds a property as Hadoop and Oozie write it.
var xmlProperty = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<name>([^<]*)</name>\s*<value>\s*(?:<!\[CDATA\[(.*?)\]\]>|([^<]*?))\s*</value>`)
})

// CredentialsIn finds the passwords that a text gives in URLs, options, settings and XML properties.
func CredentialsIn(text string) []string {
	found := credentialsInXML(text)
	add := func(match, value string) {
		if strings.HasPrefix(value, "$") && value == strings.ToUpper(value) && !strings.Contains(match, "://") ||
			strings.HasPrefix(value, "$(") || strings.Contains(value, "${") || value == "" {
			return // a reference, whose value is found where it is given
		}
		found = append(found, value)
		if len(value) < shortestSecret {
			found = append(found, strings.TrimLeft(match, ";?& \t"))
		}
		if plain, err := url.QueryUnescape(value); err == nil && plain != value {
			found = append(found, plain)
		}
	}
	for line := range strings.Lines(text) {
		if strings.Contains(line, "@") {
			for _, match := range userPassword().FindAllStringSubmatch(line, -1) {
				add(match[0], cmp.Or(match[1:]...))
			}
		}
		if !mayNameCredential(line) {
			continue
		}
		line = strings.ReplaceAll(strings.TrimSpace(line), "&amp;", "&")
		for _, pattern := range namedCredentials() {
			for _, match := range pattern.FindAllStringSubmatch(line, -1) {
				if IsCredentialName(match[1]) || match[1] == "PWD" && strings.ContainsAny(match[0][:1], ";?&") {
					add(match[0], cmp.Or(match[2:]...))
				}
			}
		}
	}
	return found
}

func credentialsInXML(text string) (found []string) {
	if !strings.Contains(text, "</value>") || !mayNameCredential(text) {
		return nil
	}
	for _, match := range xmlProperty().FindAllStringSubmatch(text, -1) {
		if value := cmp.Or(match[2:]...); IsCredentialName(match[1]) && !strings.Contains(value, "${") {
			found = append(found, value, html.UnescapeString(value))
		}
	}
	return found
}

// mayNameCredential spares most lines the patterns.
func mayNameCredential(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc([]string{"pass", "pwd", "secret", "token", "key", "webhook"}, func(part string) bool { return strings.Contains(line, part) })
}

// Credentials finds the passwords in an action, other than those in texts that are yet to be evaluated.
func (a *Action) Credentials() []string {
	var found []string
	add := func(t Text) {
		if !t.Template {
			found = append(found, t.Value)
		}
	}
	// An option and its value are often two arguments.
	var before Text
	(&Step{Action: a}).EachText(func(t Text) {
		if name, value, assigns := strings.Cut(t.Value, "="); assigns && !t.Template && !strings.ContainsAny(name, " \n;?&") && IsCredentialName(name) {
			found = append(found, value)
		}
		isOption := strings.HasPrefix(before.Value, "-") && !strings.ContainsAny(before.Value, "= ") && !strings.HasPrefix(t.Value, "-")
		if isOption && (IsCredentialName(before.Value) || before.Value == "-p" && a.Hive != nil) {
			add(t)
		}
		found, before = append(found, CredentialsIn(t.Value)...), t
	})
	properties := a.Launcher.Configuration
	for _, credential := range a.Launcher.Credentials {
		properties = slices.Concat(properties, credential.Properties)
	}
	switch {
	case a.Hive != nil:
		add(a.Hive.Password)
	case a.HTTP != nil:
		properties = slices.Concat(properties, a.HTTP.Headers)
	case a.SubWorkflow != nil:
		properties = slices.Concat(properties, a.SubWorkflow.Properties)
	}
	for _, property := range properties {
		if IsCredentialName(property.Name.Value) {
			add(property.Value)
		}
	}
	return found
}

// FindCredentials fills in Credentials, once the workflow has its snapshot.
func (w *Workflow) FindCredentials() {
	var found []string
	for _, param := range w.Params {
		if param.Default != nil && !param.Default.Template && w.isSecret(param.Name) {
			found = append(found, param.Default.Value)
		}
	}
	// Whoever has a webhook's URL can post to it.
	addWebhook := func(sla *SLA) {
		if sla != nil && !sla.Webhook.Template {
			found = append(found, sla.Webhook.Value)
		}
	}
	addWebhook(w.SLA)
	for i := range w.Steps {
		addWebhook(w.Steps[i].SLA)
		if action := w.Steps[i].Action; action != nil {
			found = append(found, action.Credentials()...)
		}
	}
	for _, file := range w.Snapshot.Files {
		if len(file.Data) <= maxSearchedFile {
			found = append(found, CredentialsIn(file.Text())...)
		}
	}
	w.Credentials = Secrets{}.With(found...)
}

// Text decodes a file, so that a secret is found whatever the encoding.
func (f File) Text() string {
	text, err := textfile.Decode(f.Data)
	if err != nil {
		return ""
	}
	return text
}
