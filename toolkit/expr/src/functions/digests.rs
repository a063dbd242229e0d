//! Digests, checksums and random ids.

use hmac::{Hmac, KeyInit, Mac};
use md5::{Digest, Md5};
use sha1::Sha1;
use sha2::{Sha256, Sha512};
use uuid::Uuid;

use super::encodings::{hex, of_bytes};
use crate::library::{Declaration, Library, Text};

pub(super) fn declare(library: &mut Library) {
    let md5 = library
        .function("md5", "The MD5 digest of bytes, or of a text as UTF-8, in small hexadecimal digits.")
        .example(r#"md5("abc") => "900150983cd24fb0d6963f7d28e17f72""#);
    of_bytes(md5, digest::<Md5>);
    let sha1 = library
        .function("sha1", "As `md5`, with SHA-1.")
        .example(r#"sha1("abc") => "a9993e364706816aba3e25717850c26c9cd0d89d""#);
    of_bytes(sha1, digest::<Sha1>);
    let sha256 = library
        .function("sha256", "As `md5`, with SHA-256.")
        .example(r#"sha256("abc") => "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad""#)
        .known_as("sha2 hash");
    of_bytes(sha256, digest::<Sha256>);
    let sha512 = library
        .function("sha512", "As `md5`, with SHA-512.")
        .example(r#"sha512("abc").left(16) => "ddaf35a193617aba""#);
    of_bytes(sha512, digest::<Sha512>);
    let hmac = library
        .function("hmac_sha256", "`message.hmac_sha256(key)`: the HMAC with SHA-256, in small hexadecimal digits.")
        .example(r#"hmac_sha256("what do ya want for nothing?", "Jefe").left(16) => "5bdcc146bf60754e""#)
        .known_as("hmac");
    keyed(hmac, sign::<Hmac<Sha256>>);
    let hmac = library
        .function("hmac_sha1", "As `hmac_sha256`, with SHA-1.")
        .example(r#"hmac_sha1("what do ya want for nothing?", "Jefe").left(16) => "effcdf6ae5eb2fa2""#);
    keyed(hmac, sign::<Hmac<Sha1>>);
    let hmac = library
        .function("hmac_sha512", "As `hmac_sha256`, with SHA-512.")
        .example(r#"hmac_sha512("what do ya want for nothing?", "Jefe").left(16) => "164b7a7bfcf819e2""#);
    keyed(hmac, sign::<Hmac<Sha512>>);
    library
        .function("crc32", "The CRC-32 checksum of bytes, or of a text as UTF-8.")
        .example(r#"crc32("123456789") => 3421780262"#)
        .with(|text: &str| i64::from(crc32fast::hash(text.as_bytes())))
        .with(|bytes: &[u8]| i64::from(crc32fast::hash(bytes)));
    library
        .function("adler32", "As `crc32`, with Adler-32.")
        .example(r#"adler32("Wikipedia") => 300286872"#)
        .with(|text: &str| i64::from(adler2::adler32_slice(text.as_bytes())))
        .with(|bytes: &[u8]| i64::from(adler2::adler32_slice(bytes)));
    library
        .function("uuid", "A new random UUID, of version 4.")
        .example("uuid().len() => 36")
        .java("UUID.randomUUID() => uuid()")
        .known_as("uuid4 gen_random_uuid guid")
        .volatile()
        .with(|out: &mut Text| out.push_str(Uuid::new_v4().hyphenated().encode_lower(&mut Uuid::encode_buffer())));
}

fn digest<D: Digest>(bytes: &[u8], out: &mut Text) {
    hex(&D::digest(bytes), out);
}

fn sign<M: Mac + KeyInit>(message: &[u8], key: &[u8], out: &mut Text) {
    let mac = M::new_from_slice(key).expect("an HMAC takes a key of any length");
    hex(&mac.chain_update(message).finalize().into_bytes(), out);
}

/// Adds the overloads for a message and a key, each of which is text or bytes.
fn keyed(declaration: Declaration, sign: fn(&[u8], &[u8], &mut Text)) {
    declaration
        .with(move |message: &str, key: &str, out: &mut Text| sign(message.as_bytes(), key.as_bytes(), out))
        .with(move |message: &str, key: &[u8], out: &mut Text| sign(message.as_bytes(), key, out))
        .with(move |message: &[u8], key: &str, out: &mut Text| sign(message, key.as_bytes(), out))
        .with(move |message: &[u8], key: &[u8], out: &mut Text| sign(message, key, out));
}
