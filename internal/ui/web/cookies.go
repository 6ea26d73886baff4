package web

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"k8s.io/utils/clock"
)

// maxCookie is what browsers keep of a cookie's name and value.
const maxCookie = 4096

var errCookieTooLarge = errors.New("it does not fit in a cookie")

// cookies keeps values in the browser, encrypted and with a time limit that the browser cannot extend.
type cookies struct {
	// prefix begins the name of each.
	prefix string
	// secure keeps them from being sent without TLS.
	secure bool
	sealer cipher.AEAD
	clock  clock.PassiveClock
}

// newCookies takes a secret of any length. Processes with the same secret read each other's cookies.
func newCookies(secret []byte, prefix string, secure bool, clock clock.PassiveClock) *cookies {
	key := sha256.Sum256(secret)
	// Neither call fails for a key of this length.
	block, _ := aes.NewCipher(key[:])
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return &cookies{prefix: prefix, secure: secure, sealer: sealer, clock: clock}
}

// sealed is the content of a cookie. Until is in milliseconds since 1970.
type sealed struct {
	Value any   `json:"value"`
	Until int64 `json:"until"`
}

// write seals the name in with the value, so that one cookie cannot stand in for another.
func (c *cookies) write(w http.ResponseWriter, name string, value any, expires time.Time) error {
	content, err := json.Marshal(sealed{value, expires.UnixMilli()})
	if err != nil {
		return err
	}
	text := base64.RawURLEncoding.EncodeToString(c.sealer.Seal(nil, nil, content, []byte(name)))
	if len(c.prefix+name+text) > maxCookie {
		return errCookieTooLarge
	}
	c.set(w, name, text, int(expires.Sub(c.clock.Now()).Seconds())+1)
	return nil
}

// read fills in a value, and reports whether the request has a cookie of ours that has not expired.
func (c *cookies) read(r *http.Request, name string, into any) bool {
	cookie, err := r.Cookie(c.prefix + name)
	if err != nil {
		return false
	}
	encrypted, decodeErr := base64.RawURLEncoding.DecodeString(cookie.Value)
	content, openErr := c.sealer.Open(nil, nil, encrypted, []byte(name))
	opened := sealed{Value: into}
	return cmp.Or(decodeErr, openErr) == nil && json.Unmarshal(content, &opened) == nil && c.clock.Now().UnixMilli() < opened.Until
}

func (c *cookies) remove(w http.ResponseWriter, name string) { c.set(w, name, "", -1) }

// set allows a cookie on links from other sites, as from a provider or a chat message. Those are never POSTs.
func (c *cookies) set(w http.ResponseWriter, name, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{Name: c.prefix + name, Value: value, Path: "/", MaxAge: seconds, Secure: c.secure, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}
