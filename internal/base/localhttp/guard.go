package localhttp

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// NewToken returns a secret of at least 128 bits that is safe in a URL.
func NewToken() string { return rand.Text() }

// CheckOrigin refuses, whatever the method, a request that names a host other
// than a loopback one (DNS rebinding) or comes from a page of another origin.
// Any port will do in Host, so that a tunnel may forward another.
func CheckOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "This server answers only to a loopback name, such as 127.0.0.1 or localhost.", http.StatusForbidden)
			return
		}
		for _, origin := range r.Header.Values("Origin") {
			if !strings.EqualFold(origin, "http://"+r.Host) {
				http.Error(w, "This server refuses requests from pages of another origin.", http.StatusForbidden)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// Guard is CheckOrigin, and also demands token as a bearer token and a body of
// at most maxBody bytes. An empty token admits nobody.
func Guard(token string, maxBody int64, next http.Handler) http.Handler {
	// Digests are compared so that the time taken does not tell the length either.
	want := sha256.Sum256([]byte(token))
	return CheckOrigin(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(given))
		if subtle.ConstantTimeCompare(got[:], want[:]) != 1 || token == "" || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", `Bearer realm="kerneltap"`)
			http.Error(w, "The token is missing or wrong. Send this server's token as \"Authorization: Bearer TOKEN\".", http.StatusUnauthorized)
			return
		}
		if r.ContentLength > maxBody {
			http.Error(w, fmt.Sprintf("The request is larger than %d bytes. Send less.", maxBody), http.StatusRequestEntityTooLarge)
			return
		}
		http.MaxBytesHandler(next, maxBody).ServeHTTP(w, r)
	}))
}
