package chatkit

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
)

// Sealer encrypts the tokens that a channel stores, under the credential that was configured. So a
// copy of the database does not hold the account, and a new credential voids what was stored.
func Sealer(credential string) cipher.AEAD {
	key := sha256.Sum256([]byte(credential))
	block, _ := aes.NewCipher(key[:])                // the key's size is right
	sealer, _ := cipher.NewGCMWithRandomNonce(block) // the block is AES
	return sealer
}
