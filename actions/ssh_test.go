package actions_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"flowd/internal/testenv"
	"flowd/workflow"
)

// newSSHSite serves each connection to a loopback port with OpenSSH's sshd, and returns a site that may log in there.
func newSSHSite(t *testing.T) (s *site, host string) {
	sshd, keygen := testenv.Program(t, "sshd", "/usr/sbin/sshd"), testenv.Program(t, "ssh-keygen")
	if os.Getuid() == 0 {
		check(t, os.MkdirAll("/run/sshd", 0o755)) // which sshd needs when it is root
	}
	s = newSite(t, "ssh: {keys: key, known_hosts: known_hosts}")
	for name, keyType := range map[string]string{"key": "ed25519", "stranger": "ed25519", "host": "ed25519", "other_host": "ecdsa"} {
		check(t, exec.Command(keygen, "-q", "-N", "", "-t", keyType, "-f", s.path("data/conf/"+name)).Run())
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	s.write("authorized", s.read("data/conf/key.pub"),
		"data/conf/known_hosts", fmt.Sprintf("[127.0.0.1]:%d %s", listener.Addr().(*net.TCPAddr).Port, s.read("data/conf/host.pub")),
		"sshd_config", fmt.Sprintf("HostKey %s\nHostKey %s\nAuthorizedKeysFile %s\nStrictModes no\nAuthenticationMethods publickey\n",
			s.path("data/conf/other_host"), s.path("data/conf/host"), s.path("authorized")))
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			socket, _ := conn.(*net.TCPConn).File()
			server := exec.Command(sshd, "-i", "-f", s.path("sshd_config"))
			server.Stdin, server.Stdout = socket, socket
			err = server.Start()
			if _ = errors.Join(conn.Close(), socket.Close()); err == nil {
				go server.Wait() //nolint:errcheck // the client sees what became of it
			}
		}
	}()
	return s, listener.Addr().String()
}

func TestSSH(t *testing.T) {
	t.Parallel()
	s, host := newSSHSite(t)
	s.write("show it", "#!/bin/sh\nprintf v=; printf '[%s]' \"$@\"")
	xml := func(args string) string {
		return `<ssh xmlns="uri:oozie:ssh-action:0.2"><host>` + host + `</host><command>sh '` + s.path("show it") + `'</command>` + args + `<capture-output/></ssh>`
	}
	s.equal(s.succeeds(xml(`<arg>a b</arg><arg>it's; $(id) *</arg>`))["v"], "[a b][it's; $(id) *]")
	s.equal(s.succeeds(xml(`<args>a b</args><args>$HOME</args>`))["v"], "[a][b][$HOME]")
	yaml := func(command string) string {
		return `ssh: {host: "` + host + `", capture_output: true, command: ` + command + `}`
	}
	s.equal(s.succeeds(yaml(`["` + s.path("show it") + `", "", x]`))["v"], "[][x]")
	s.fails(yaml(`"echo no table >&2; exit 3"`), "E1111", "exit code 3: no table")

	s.write("authorized", s.read("data/conf/stranger.pub"))
	s.fails(yaml("pwd"), "AUTH_FAILED", "authorized_keys")
	name, _, _ := strings.Cut(s.read("data/conf/known_hosts"), " ")
	s.write("authorized", s.read("data/conf/key.pub"), "data/conf/known_hosts", name+" "+s.read("data/conf/stranger.pub"))
	s.fails(yaml("pwd"), "AUTH_FAILED", "which is not the one in")
	s.write("data/conf/known_hosts", "")
	refusal := s.fails(yaml("pwd"), "AUTH_FAILED", "is not a known host").Error
	s.write("data/conf/known_hosts", refusal[strings.LastIndexByte(refusal, '\n'):])
	s.succeeds(yaml("pwd"))
}

func TestKillStopsTheRemoteCommand(t *testing.T) {
	t.Parallel()
	s, host := newSSHSite(t)
	check(t, syscall.Mkfifo(s.path("fifo"), 0o600))
	id := s.start(`ssh: {host: "` + host + `", command: "cat ` + s.path("fifo") + ` | cat"}`)
	opened := make(chan *os.File, 1)
	go func() {
		pipe, _ := os.OpenFile(s.path("fifo"), os.O_WRONLY, 0)
		opened <- pipe
		_, _ = s.service.Kill(s.Context(), id)
	}()
	if step := s.await(id); step.Status != workflow.StepKilled {
		t.Fatalf("%s: %s", step.Status, step.Error)
	}
	pipe := <-opened
	defer pipe.Close()
	if _, err := pipe.WriteString("x"); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("the remote command still reads: %v", err)
	}
}

func TestGitOverSSH(t *testing.T) {
	t.Parallel()
	s, host := newSSHSite(t)
	testenv.Program(t, "ssh")
	action := `git: {url: "ssh://` + host + s.repository() + `", key: /keys/deploy, to: /apps/x}`
	s.write("nn/keys/deploy", s.read("data/conf/stranger"), "authorized", s.read("data/conf/stranger.pub"))
	s.fails(action, "GIT012")
	check(t, os.Chmod(s.path("nn/keys/deploy"), 0o640))
	s.succeeds(action)
	s.equal(s.read("nn/apps/x/file"), "main")
	s.write("data/conf/known_hosts", "")
	s.fails(action, "JA018", "Host key verification failed")
}
