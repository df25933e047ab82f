package ssh

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"flowd/internal/config"
	"flowd/workflow/scheduler"
)

const connectTimeout = 30 * time.Second

// splitHost reads [user@]host[:port].
func splitHost(written, defaultUser string) (user, address string) {
	at := strings.LastIndexByte(written, '@')
	host, port, err := net.SplitHostPort(written[at+1:])
	if err != nil {
		host, port = strings.Trim(written[at+1:], "[]"), "22"
	}
	return cmp.Or(written[:max(at, 0)], defaultUser), net.JoinHostPort(host, port)
}

func (a Action) connect(ctx context.Context, attempt *scheduler.Attempt) (*gossh.Client, error) {
	user, address := splitHost(strings.TrimSpace(attempt.Spec.SSH.Host.Value), attempt.Run.User)
	if strings.HasPrefix(address, ":") {
		return nil, scheduler.Failf(codeUnknownHost, "%s: the host is empty", attempt.Step.Position)
	}
	keys, err := loadKeys(a.Settings.SSH)
	if err != nil {
		return nil, scheduler.Failf(codeAuthFailed, "%w; see ssh.keys in %s", err, a.Settings.Path)
	}
	check, err := knownhosts.New(orDefaults(a.Settings.SSH.KnownHosts, "known_hosts", "/etc/ssh/ssh_known_hosts")...)
	if err != nil {
		return nil, scheduler.Failf(codeAuthFailed, "%w; see ssh.known_hosts in %s", err, a.Settings.Path)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if _, unknown := errors.AsType[*net.DNSError](err); unknown {
		return nil, scheduler.Failf(codeUnknownHost, "%w", err)
	} else if err != nil {
		return nil, scheduler.Failf(codeNoConnection, "%w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	offered := false
	offer := func() ([]gossh.Signer, error) { offered = true; return keys, nil }
	session, channels, requests, err := gossh.NewClientConn(conn, address, &gossh.ClientConfig{
		User: user, Auth: []gossh.AuthMethod{gossh.PublicKeysCallback(offer)},
		HostKeyAlgorithms: algorithms(check, address, conn.RemoteAddr()),
		HostKeyCallback: func(host string, remote net.Addr, key gossh.PublicKey) error {
			if err := check(host, remote, key); err != nil {
				return a.untrusted(address, key, err)
			}
			return nil
		},
	})
	switch _, refused := errors.AsType[*scheduler.Failure](err); {
	case err == nil:
		return gossh.NewClient(session, channels, requests), nil
	case refused:
		return nil, err
	case offered && ctx.Err() == nil:
		return nil, scheduler.Failf(codeAuthFailed, "%s did not let %s log in; add flowd's public key to that user's authorized_keys (%w)", address, user, err)
	}
	return nil, scheduler.Failf(codeNoConnection, "%s: %w", address, cmp.Or(ctx.Err(), err))
}

func (a Action) untrusted(address string, key gossh.PublicKey, err error) error {
	shown := fmt.Sprintf("Host key verification failed: %s shows the key %s", address, gossh.FingerprintSHA256(key))
	switch mismatch, ok := errors.AsType[*knownhosts.KeyError](err); {
	case !ok:
		return scheduler.Failf(codeAuthFailed, "%s: %w", shown, err)
	case len(mismatch.Want) > 0:
		return scheduler.Failf(codeAuthFailed, "%s, which is not the one in %s:%d", shown, mismatch.Want[0].Filename, mismatch.Want[0].Line)
	}
	return scheduler.Failf(codeAuthFailed, "%s, and is not a known host. If the key is right, add this line to ~/.ssh/known_hosts, "+
		"or to the ssh.known_hosts of %s:\n%s", shown, a.Settings.Path, knownhosts.Line([]string{address}, key))
}

// algorithms asks first for the types of key by which a host is known, since it has others too.
func algorithms(check gossh.HostKeyCallback, address string, remote net.Addr) []string {
	nobody, _ := gossh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	mismatch, _ := errors.AsType[*knownhosts.KeyError](check(address, remote, nobody))
	var known, certificates, others []string
	for _, name := range gossh.SupportedAlgorithms().HostKeys {
		keyType := name
		if name == gossh.KeyAlgoRSASHA256 || name == gossh.KeyAlgoRSASHA512 {
			keyType = gossh.KeyAlgoRSA
		}
		switch {
		case mismatch != nil && slices.ContainsFunc(mismatch.Want, func(k knownhosts.KnownKey) bool { return k.Key.Type() == keyType }):
			known = append(known, name)
		case strings.Contains(name, "-cert-"):
			certificates = append(certificates, name)
		default:
			others = append(others, name)
		}
	}
	return slices.Concat(known, certificates, others)
}

// orDefaults gives the configured files, or else those of OpenSSH's that exist, whose names start at ~/.ssh.
func orDefaults(configured []config.File, defaults ...string) (files []string) {
	for _, file := range configured {
		files = append(files, string(file))
	}
	if files != nil {
		return files
	}
	for _, file := range defaults {
		if home, err := os.UserHomeDir(); err == nil && !filepath.IsAbs(file) {
			file = filepath.Join(home, ".ssh", file)
		}
		if _, err := os.Stat(file); err == nil && filepath.IsAbs(file) {
			files = append(files, file)
		}
	}
	return files
}

// loadKeys fails only if none of the keys can be used.
func loadKeys(settings config.SSH) (keys []gossh.Signer, err error) {
	faults := []error{errors.New("there is no private key to log in with")}
	for _, file := range orDefaults(settings.Keys, "id_ed25519", "id_ecdsa", "id_rsa") {
		if key, err := loadKey(file, settings.Passphrase); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", file, err))
		} else {
			keys = append(keys, key)
		}
	}
	if keys == nil {
		return nil, errors.Join(faults...)
	}
	return keys, nil
}

func loadKey(file string, secret config.Secret) (gossh.Signer, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	key, err := gossh.ParsePrivateKey(data)
	if _, locked := errors.AsType[*gossh.PassphraseMissingError](err); !locked || secret.IsZero() {
		return key, err
	}
	passphrase, err := secret.Reveal()
	if err != nil {
		return nil, err
	}
	return gossh.ParsePrivateKeyWithPassphrase(data, []byte(passphrase))
}
