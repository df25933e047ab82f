package server

import (
	"net/http"
	"time"
)

const (
	// bodyTimeout is how long a request's body may take to arrive, unless its route allows more.
	bodyTimeout = time.Minute
	// writeTimeout is how long a caller may leave a part of the answer unread.
	writeTimeout = time.Minute
)

// limitStalls frees the server from a caller that stops sending or stops reading. The server's own timeouts
// would bound the whole answer, and so cut waits and event streams short.
func limitStalls(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if r.ContentLength != 0 {
			_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // it fails only on a connection that is gone
		}
		patient := patientWriter{w, control}
		next.ServeHTTP(patient, r)
		patient.extend() // for what is still buffered
	})
}

// patientWriter gives each write a deadline of its own.
type patientWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w patientWriter) extend() { _ = w.control.SetWriteDeadline(time.Now().Add(writeTimeout)) }

func (w patientWriter) Write(data []byte) (int, error) {
	w.extend()
	return w.ResponseWriter.Write(data)
}

// Flush implements http.Flusher.
func (w patientWriter) Flush() {
	w.extend()
	_ = w.control.Flush() // the next write reports the error
}

// Unwrap serves http.ResponseController.
func (w patientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
