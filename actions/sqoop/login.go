package sqoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"flowd/actions/launch"
	"flowd/actions/sqoop/command"
	"flowd/actions/sqoop/database"
	"flowd/internal/java/keystore"
	"flowd/internal/vfs"
	"flowd/workflow"
)

const (
	providerKey = "hadoop.security.credential.provider.path"
	// keystoreVariable holds the password of keystores, which is otherwise Hadoop's default.
	keystoreVariable = "HADOOP_CREDSTORE_PASSWORD"
	keystoreDefault  = "none"
)

// zone is the machine's time zone, by the name that a database needs too. One without a name counts as UTC.
var zone = sync.OnceValue(func() *time.Location {
	name := time.Local.String()
	if name == "Local" {
		name, _ = os.Readlink("/etc/localtime")
	}
	if _, rest, found := strings.Cut(name, "zoneinfo/"); found {
		name = rest
	}
	if named, err := time.LoadLocation(name); err == nil {
		return named
	}
	return time.UTC
})

func (t *task) connect(ctx context.Context, o *command.Options) (database.Conn, error) {
	password, err := t.password(o)
	if err != nil {
		return nil, err
	}
	t.secrets = t.secrets.With(password)
	return database.Open(ctx, database.Login{URL: o.Login.URL, User: o.Login.Username, Password: password, Zone: zone()})
}

func (t *task) password(o *command.Options) (password string, err error) {
	switch login := o.Login; {
	case login.PasswordFile != "":
		password, err = readText(t.findSecret(login.PasswordFile))
		if err != nil {
			return "", fmt.Errorf("--password-file: %w", err)
		}
		return strings.TrimRight(password, "\n"), nil
	case login.PasswordAlias != "":
		if password, err = t.aliased(login.PasswordAlias, t.property(o, providerKey)); err != nil {
			return "", fmt.Errorf("--password-alias %s: %w", login.PasswordAlias, err)
		}
		return password, nil
	}
	return o.Login.Password, nil
}

// findSecret looks among the action's own files first, and then where Sqoop does.
func (t *task) findSecret(name string) (vfs.Path, error) {
	if own, err := t.ownFiles().ResolveLocal(name); err == nil && !strings.HasPrefix(name, "/") {
		if exists, _ := own.Exists(); exists {
			return own, nil
		}
	}
	return t.ownFiles().Resolve(launch.Qualify(t.Attempt, name))
}

// aliased asks the operator's settings, and then each of Hadoop's credential providers.
func (t *task) aliased(alias, providers string) (string, error) {
	for _, known := range t.settings.Sqoop.Passwords {
		if known.Alias == alias {
			return known.Password.Reveal()
		}
	}
	for provider := range strings.SplitSeq(providers, ",") {
		if provider = strings.TrimSpace(provider); provider == "" {
			continue
		}
		secret, err := t.fromKeystore(provider, alias)
		if !errors.Is(err, keystore.ErrNoAlias) {
			return string(secret), err
		}
	}
	return "", fmt.Errorf("it is neither under sqoop.passwords in %s nor in a keystore that %s names", t.settings.Path, providerKey)
}

// fromKeystore reads a provider such as jceks://hdfs@host:port/path, which stands for hdfs://host:port/path.
func (t *task) fromKeystore(provider, alias string) ([]byte, error) {
	kind, nested, _ := strings.Cut(provider, "://")
	if kind != "jceks" && kind != "localjceks" {
		return nil, fmt.Errorf("the credential provider %s is not supported; only jceks:// is", provider)
	}
	authority, path, _ := strings.Cut(nested, "/")
	scheme, host, _ := strings.Cut(authority, "@")
	if path = "/" + path; host != "" || scheme != "hdfs" {
		path = scheme + "://" + host + path
	}
	file, err := readSmall(t.findSecret(path))
	if err != nil {
		return nil, err
	}
	secret, err := keystore.Secret(file, cmp.Or(os.Getenv(keystoreVariable), keystoreDefault), alias)
	if errors.Is(err, keystore.ErrPassword) {
		return nil, fmt.Errorf("%s: %w; give flowd the password in %s", provider, err, keystoreVariable)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", provider, err)
	}
	return secret, nil
}

// passwordsIn finds the passwords that are written in a command.
func passwordsIn(line command.Line) []string {
	passwords := slices.Concat(line.Values("password"), line.Values("meta-password"), line.Values("hs2-password"))
	for _, word := range line {
		passwords = append(passwords, workflow.CredentialsIn(word)...)
	}
	return slices.DeleteFunc(passwords, func(password string) bool { return password == "" })
}

func (t *task) hidePasswords(line command.Line) {
	t.secrets = t.secrets.With(passwordsIn(line)...)
}
