package actions_test

import (
	"cmp"
	"fmt"
	"net/mail"
	"strings"
	"testing"

	"flowd/internal/testmail"
)

// newMailSite starts a mail server that speaks "none", "starttls" or "implicit", and a site with more email settings.
func newMailSite(t *testing.T, speaks, settings string) (*site, chan testmail.Letter) {
	server := testmail.Start(t, testmail.Security(speaks))
	return newSite(t, fmt.Sprintf("email: {host: 127.0.0.1, port: %d, from: etl@example.com, %s}", server.Port, settings),
		"data/conf/ca.pem", server.Certificate, "data/conf/password", testmail.Password+"\n", "nn/out/report.csv", "a,b\n"), server.Box
}

func TestEmail(t *testing.T) {
	s, box := newMailSite(t, "none", "")
	s.succeeds(`<email xmlns="uri:oozie:email-action:0.2"><to>a@example.com,
		"Doe, Jo" &lt;b@example.com>,</to><cc></cc><bcc>hidden@example.com</bcc><subject>Größe&#13;&#10;Bcc: other@example.com</subject>
		<body>one&#10;.&#10;two</body><content_type>text/html; charset=utf-8</content_type><attachment>hdfs://nn/out/report.csv</attachment></email>`)
	got := <-box
	s.equal(strings.Join(got.To, " "), "a@example.com b@example.com hidden@example.com")
	message, err := mail.ReadMessage(strings.NewReader(got.Text))
	check(t, err)
	s.equal(message.Header.Get("Bcc"), "")
	s.contains(got.Text, "Gr=C3=B6=C3=9Fe_Bcc:", "text/html", "one\r\n.\r\ntwo", `filename="report.csv"`, "YSxiCg==", "From: <etl@example.com>")
	for keys, code := range map[string]string{
		`to: ""`: "EM001",
		`to: "a@example.com\r\nBcc: b@example.com"`:                                   "EM004",
		`to: a@example.com, content_type: "text/plain\nX: y"`:                         "EM006",
		`to: [a@example.com, nobody@example.com]`:                                     "EM007",
		`to: a@example.com, attachments: /out/none`:                                   "EM008",
		`to: a@example.com, attachments: ../data/conf/password`:                       "EM008",
		`to: a@example.com, attachments: "file:` + s.path("data/conf/password") + `"`: "EM008",
	} {
		s.fails("email: {subject: x, "+keys+"}", code)
	}
	if step := s.await(s.start("retries: 2, email: {subject: x, to: hangup@example.com}")); step.Attempts != 1 || !strings.Contains(step.Error, "outcome unknown") {
		t.Errorf("%d attempts: %s", step.Attempts, step.Error)
	}
	if len(box) > 0 {
		t.Errorf("a failed step sent %+v", <-box)
	}
}

func TestEmailSecurity(t *testing.T) {
	const login = "username: etl, password: {file: password}"
	for _, c := range []struct{ speaks, settings, refusal string }{
		{"starttls", "ca_file: ca.pem, " + login, ""},
		{"implicit", "tls: implicit, ca_file: ca.pem, " + login, ""},
		{"starttls", login, "certificate"},
		{"none", login, "STARTTLS"},
		{"starttls", "ca_file: ca.pem, username: etl, password: {file: ca.pem}", "AUTH failed"},
	} {
		t.Run(c.speaks+" "+cmp.Or(c.refusal, "accepted"), func(t *testing.T) {
			s, box := newMailSite(t, c.speaks, c.settings)
			const action = "email: {to: a@example.com, subject: x}"
			if c.refusal != "" {
				s.fails(action, "EM007", c.refusal)
				return
			}
			s.succeeds(action)
			if got := <-box; !got.Encrypted || got.User != "etl" {
				t.Errorf("got %+v", got)
			}
		})
	}
	newSite(t, "").fails("email: {to: a@example.com, subject: x}", "EM007", "set email.host in")
}
