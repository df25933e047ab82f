package server

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// certificateCheck is how often the files of the certificate are read again, so that a renewal needs no restart.
const certificateCheck = time.Second

// TLSConfig serves the certificate in a pair of PEM files. HTTP/2 is not offered: there a write deadline ends
// a stream that is merely quiet.
func TLSConfig(certFile, keyFile string, logger *slog.Logger) (*tls.Config, error) {
	current, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("the certificate %s with the key %s: %w", certFile, keyFile, err)
	}
	var mu sync.Mutex
	checked := time.Now()
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			mu.Lock()
			defer mu.Unlock()
			if time.Since(checked) >= certificateCheck {
				checked = time.Now()
				if renewed, err := tls.LoadX509KeyPair(certFile, keyFile); err != nil {
					logger.Warn("the certificate cannot be read again, so the one before stays in use", "error", err)
				} else {
					current = renewed
				}
			}
			return new(current), nil
		},
	}, nil
}
