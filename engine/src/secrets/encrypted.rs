//! Kettle's `Encrypted` passwords: the bytes as one signed integer, XOR a constant, in hexadecimal. It hides a password
//! from a glance and from nothing else.

use bigdecimal::num_bigint::BigInt;
use samovar_plugin_api::{Error, Result};

pub const PREFIX: &str = "Encrypted ";
pub const SEED_VARIABLE: &str = "KETTLE_TWO_WAY_PASSWORD_ENCODER_SEED";
const USUAL_SEED: &str = "933910847463829827159347601486730416058";
const MAX_DIGITS: usize = 8192;

/// The password that `text` stands for. Without the prefix, that is `text` itself.
pub fn decode(text: &str, seed: Option<&str>) -> Result<String> {
    let Some(digits) = text.strip_prefix(PREFIX).map(str::trim) else { return Ok(text.to_owned()) };
    if digits.is_empty() {
        return Ok(String::new());
    }
    let number = integer(digits, 16)
        .ok_or_else(|| Error::new("the password starts with `Encrypted`, but the rest is no hexadecimal number"))?;
    let seed = integer(seed.unwrap_or(USUAL_SEED), 10)
        .ok_or_else(|| Error::new(format!("{SEED_VARIABLE} is no decimal number")))?;
    Ok(crate::load::utf8_or_latin1((number ^ seed).to_signed_bytes_be()))
}

/// What follows the prefix for `password`, under the usual seed.
pub fn digits(password: &str) -> Option<String> {
    Some((BigInt::from_signed_bytes_be(password.as_bytes()) ^ integer(USUAL_SEED, 10)?).to_str_radix(16))
}

fn integer(digits: &str, radix: u32) -> Option<BigInt> {
    BigInt::parse_bytes(Some(digits.trim().as_bytes()).filter(|digits| digits.len() <= MAX_DIGITS)?, radix)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn passwords_that_kettle_wrote() {
        assert_eq!(decode("Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde", None).unwrap(), "password");
        assert_eq!(decode("Encrypted 2be98afc86aa7f2e4b84aad62db86e283", None).unwrap(), "s3cret-9");
        assert_eq!(decode("Encrypted ", None).unwrap(), "");
        assert_eq!(decode("encrypted 2b", None).unwrap(), "encrypted 2b");
        assert_eq!(decode("Encrypted 6063", Some("257")).unwrap(), "ab");
        assert!(!decode("Encrypted hunter", None).unwrap_err().to_string().contains("hunter"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_password_comes_back(password in "[^\\x00]{1,60}") {
            let digits = digits(&password).unwrap();
            prop_assert_eq!(digits.starts_with('-'), !password.as_bytes()[0].is_ascii());
            prop_assert_eq!(decode(&format!("{PREFIX}{digits}"), None).unwrap(), password);
        }

        #[test]
        fn no_text_makes_it_panic(digits in "[-+_0-9a-gé ]{0,40}", seed in "[-0-9x]{0,40}") {
            let decoded = decode(&format!("{PREFIX}{digits}"), Some(&seed));
            prop_assert!(decoded.is_err() || !digits.contains(['g', 'é']));
        }
    }
}
