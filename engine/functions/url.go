package functions

import (
	"cmp"
	"regexp"
	"strings"

	"flowd/engine/column"
	"flowd/engine/types"
	"flowd/internal/java/number"
	"flowd/internal/java/regex"
)

func urlFunctions() []Function {
	return []Function{
		plain("parse_url(url, part[, key]) - the HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO, or one key of the QUERY",
			stringType, perBatch(parseURLKernel), textualParam, textualParam, optional(textualParam)),
	}
}

// javaURL is a URL as java.net.URL splits it, which decodes nothing and refuses far less than net/url.
type javaURL struct {
	protocol, authority, userInfo, host, file, ref string
	hasAuthority, hasUserInfo, hasRef              bool
}

func parseURL(text string) (u javaURL, ok bool) {
	text = number.Trim(text)
	if len(text) >= 4 && strings.EqualFold(text[:4], "url:") {
		text = text[4:]
	}
	text, u.ref, u.hasRef = strings.Cut(text, "#")
	u.protocol, u.file, ok = strings.Cut(text, ":")
	switch u.protocol = strings.ToLower(u.protocol); u.protocol {
	case "http", "https", "ftp", "file", "netdoc":
	case "mailto":
		u.hasRef = false
		return u, ok && u.file != ""
	case "jar":
		return u, ok && strings.Contains(u.file, "!/")
	default:
		return u, false
	}
	if !strings.HasPrefix(u.file, "//") || strings.HasPrefix(u.file, "////") {
		return u, ok
	}
	end := 2
	for end < len(u.file) && u.file[end] != '/' && u.file[end] != '?' {
		end++
	}
	u.authority, u.file, u.hasAuthority = u.file[2:end], u.file[end:], true
	return u, u.splitAuthority()
}

func (u *javaURL) splitAuthority() bool {
	host := u.authority
	switch strings.Count(host, "@") {
	case 0:
	case 1:
		u.userInfo, host, u.hasUserInfo = strings.Cut(host, "@")
	default:
		return true
	}
	var port string
	if strings.HasPrefix(host, "[") {
		end := strings.IndexByte(host, ']') + 1
		if u.host, port = host[:end], strings.TrimPrefix(host[end:], ":"); !strings.Contains(u.host, ":") || port != "" && host[end] != ':' {
			return false
		}
	} else {
		u.host, port, _ = strings.Cut(host, ":")
	}
	n, ok := types.ParseInteger(cmp.Or(port, "0"), 32)
	return ok && n >= -1 && !strings.Contains(port, ".")
}

func (u *javaURL) part(name string) (string, bool) {
	switch name {
	case "HOST":
		return u.host, true
	case "PATH":
		path, _, _ := strings.Cut(u.file, "?")
		return path, true
	case "QUERY":
		_, query, found := strings.Cut(u.file, "?")
		return query, found
	case "REF":
		return u.ref, u.hasRef
	case "PROTOCOL":
		return u.protocol, true
	case "FILE":
		return u.file, true
	case "AUTHORITY":
		return u.authority, u.hasAuthority
	case "USERINFO":
		return u.userInfo, u.hasUserInfo
	}
	return "", false
}

// queryKeys finds the values of parameters. Hive takes a key for a regular expression.
type queryKeys struct{ patterns *memo[*regex.Pattern] }

func newQueryKeys() queryKeys {
	return queryKeys{memoize(func(key string) (*regex.Pattern, error) {
		if regexp.QuoteMeta(key) == key {
			return nil, nil
		}
		return regex.Compile("(&|^)" + key + "=([^&]*)")
	})}
}

func (k queryKeys) value(u *javaURL, key string) (string, error) {
	query, ok := u.part("QUERY")
	pattern, err := k.patterns.get(key)
	if !ok || err != nil {
		return "", cmp.Or(err, errNull)
	}
	if pattern == nil {
		for pair := range strings.SplitSeq(query, "&") {
			if rest, found := strings.CutPrefix(pair, key); found && strings.HasPrefix(rest, "=") {
				return rest[1:], nil
			}
		}
		return "", errNull
	}
	match, err := pattern.FindMatch(nil, query)
	if len(match) == 0 {
		return "", cmp.Or(err, errNull)
	}
	value, ok := match.Group(query, 2)
	return value, nullUnless(ok)
}

func parseURLKernel() Kernel {
	keys := newQueryKeys()
	return mapRows(func(r row) (string, error) {
		u, ok := parseURL(r.text(0))
		switch {
		case !ok, len(r.args) > 2 && r.text(1) != "QUERY":
			return "", errNull
		case len(r.args) > 2:
			return keys.value(&u, r.text(2))
		}
		part, ok := u.part(r.text(1))
		return part, nullUnless(ok)
	})
}

func urlTuple() func([]*column.Vector, row) {
	keys := newQueryKeys()
	return func(columns []*column.Vector, r row) {
		u, valid := parseURL(r.text(0))
		for i, out := range columns {
			if !valid || r.null(0) || r.null(i+1) {
				out.AppendNull()
			} else if key, keyed := strings.CutPrefix(r.text(i+1), "QUERY:"); keyed {
				value, err := keys.value(&u, key)
				appendTextIf(out, value, err == nil)
			} else {
				part, ok := u.part(r.text(i + 1))
				appendTextIf(out, part, ok)
			}
		}
	}
}
