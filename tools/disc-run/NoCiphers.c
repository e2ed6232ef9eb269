//===- NoCiphers.c - What a static libarchive would take from Nettle ------===//
//
// libarchive calls these only once it has been given a passphrase, which we
// never do. Without Nettle, whoever passes on disc-run has no duties under the
// LGPL.
//
//===----------------------------------------------------------------------===//

#define UNUSED_CIPHER(name)                                                    \
  __attribute__((visibility("hidden"))) void nettle_##name(void) {             \
    __builtin_trap();                                                          \
  }

UNUSED_CIPHER(aes128_encrypt)
UNUSED_CIPHER(aes128_set_encrypt_key)
UNUSED_CIPHER(aes192_encrypt)
UNUSED_CIPHER(aes192_set_encrypt_key)
UNUSED_CIPHER(aes256_encrypt)
UNUSED_CIPHER(aes256_set_encrypt_key)
UNUSED_CIPHER(hmac_sha1_digest)
UNUSED_CIPHER(hmac_sha1_set_key)
UNUSED_CIPHER(hmac_sha1_update)
UNUSED_CIPHER(pbkdf2_hmac_sha1)
