package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/textfile"
)

// KeyFile is the name of a home's key, in its data folder.
const KeyFile = "sealing-key"

const sealedPrefix = "reins-sealed-1:"

// A Key seals values for the store, so that no reader of the database or of a
// backup has them. It is the path of a file, which is made at the first seal.
type Key string

// KeyIn returns the key of the home whose data is in that folder.
func KeyIn(dataDir string) Key { return Key(filepath.Join(dataDir, KeyFile)) }

// Sealed reports whether [Key.Seal] made the text.
func Sealed(text string) bool { return strings.HasPrefix(text, sealedPrefix) }

// Seal encrypts a value, differently each time.
func (k Key) Seal(value string) (string, error) {
	box, err := k.read()
	if errors.Is(err, fs.ErrNotExist) {
		box, err = k.create()
	}
	if err != nil {
		return "", fmt.Errorf("the key for secrets in the store: %w", err)
	}
	return sealedPrefix + base64.RawStdEncoding.EncodeToString(box.Seal(nil, nil, []byte(value), nil)), nil
}

// Open returns the value in a text that this key has sealed, and any other text as it is.
func (k Key) Open(text string) string {
	if !Sealed(text) {
		return text
	}
	box, err := k.read()
	if err != nil {
		return text
	}
	data, _ := base64.RawStdEncoding.DecodeString(text[len(sealedPrefix):]) // what is damaged does not open
	value, err := box.Open(nil, nil, data, nil)
	if err != nil {
		return text
	}
	return string(value)
}

func (k Key) read() (cipher.AEAD, error) {
	text, err := textfile.Read(string(k))
	if err != nil {
		return nil, err
	}
	if text = strings.TrimSpace(text); text == "" { // its maker has yet to write it, or has died
		return nil, fs.ErrNotExist
	}
	sum := sha256.Sum256([]byte(text))
	block, err := aes.NewCipher(sum[:])
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (k Key) create() (cipher.AEAD, error) {
	lock := flock.New(string(k) + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	if box, err := k.read(); !errors.Is(err, fs.ErrNotExist) {
		return box, err
	}
	if err := os.WriteFile(string(k), []byte(rand.Text()+rand.Text()+"\n"), 0o600); err != nil {
		return nil, err
	}
	return k.read()
}
