// Package keystore reads secrets from a JCEKS file, such as `hadoop credential create` writes.
package keystore

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/sha1"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf16"
)

// The ways in which a look-up fails.
var (
	ErrNoAlias  = errors.New("the keystore has no such alias")
	ErrPassword = errors.New("Keystore was tampered with, or password was incorrect")
	ErrFormat   = errors.New("it is not a JCEKS keystore, or is damaged")
)

const (
	magic = 0xCECECECE
	// maxIterations is Java's own limit on the work of deriving a key.
	maxIterations = 5_000_000
)

// The kinds of entry.
const (
	privateKey = iota + 1
	certificate
	secretKey
)

// Secret returns the bytes that a keystore keeps under an alias, in which case does not count.
func Secret(file []byte, password, alias string) ([]byte, error) {
	if len(file) < sha1.Size || binary.BigEndian.Uint32(file) != magic {
		return nil, ErrFormat
	}
	content, digest := file[:len(file)-sha1.Size], file[len(file)-sha1.Size:]
	signed, _ := binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(password)))
	if sum := sha1.Sum(append(append(signed, "Mighty Aphrodite"...), content...)); !bytes.Equal(sum[:], digest) {
		return nil, ErrPassword
	}
	in := &input{rest: content}
	in.take(8) // the magic number and the version
	for count := in.number(4); count > 0 && !in.failed; count-- {
		kind, name := in.number(4), in.text()
		in.take(8) // the date
		certificates := 1
		switch kind {
		case secretKey:
			if sealed := in.serialized(); strings.EqualFold(name, alias) && !in.failed {
				return unseal(sealed, password)
			}
			continue
		case privateKey:
			in.take(in.number(4))
			certificates = in.number(4)
		case certificate:
		default:
			in.failed = true
		}
		for ; certificates > 0 && !in.failed; certificates-- {
			in.text()
			in.take(in.number(4))
		}
	}
	if in.failed {
		return nil, ErrFormat
	}
	return nil, ErrNoAlias
}

// unseal decrypts a SealedObject by Sun's PBEWithMD5AndTripleDES, and takes the bytes of the key in it.
func unseal(sealed byteFields, password string) ([]byte, error) {
	var params struct {
		Salt       []byte
		Iterations int
	}
	content := bytes.Clone(sealed["encryptedContent"])
	_, err := asn1.Unmarshal(sealed["encodedParams"], &params)
	if err != nil || len(params.Salt) != 8 || params.Iterations < 1 || params.Iterations > maxIterations || len(content)%des.BlockSize != 0 {
		return nil, ErrFormat
	}
	var derived []byte
	for _, half := range [][]byte{params.Salt[:4], params.Salt[4:]} {
		state := bytes.Clone(half)
		for range params.Iterations {
			sum := md5.Sum(append(state, password...))
			state = append(state[:0], sum[:]...)
		}
		derived = append(derived, state...)
	}
	block, err := des.NewTripleDESCipher(derived[:24])
	if err != nil {
		return nil, err
	}
	cipher.NewCBCDecrypter(block, derived[24:]).CryptBlocks(content, content)
	in := &input{rest: content}
	key := in.serialized()
	for _, field := range []string{"key", "encoded"} { // of Hadoop's SecretKeySpec, and of keytool's KeyRep
		if secret, found := key[field]; found && !in.failed {
			return secret, nil
		}
	}
	return nil, ErrFormat
}
