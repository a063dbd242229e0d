//! Whom a TLS connection trusts, and what it tells the user of a certificate that it does not.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore, SignatureScheme};
use samovar_plugin_api::{Error, Result};
use samovar_sql::tls::Tls;

use crate::settings::Settings;

pub fn client(settings: &Settings) -> Result<ClientConnection> {
    #[expect(deprecated, reason = "ring has no post-quantum exchange, but the provider that has needs a large C build")]
    let provider = Arc::new(ring::default_provider());
    let checks = (settings.tls == Tls::Verify).then(|| checks(settings, &provider)).transpose()?;
    let schemes = provider.signature_verification_algorithms.supported_schemes();
    let verifier = Arc::new(Verifier { checks, checks_name: settings.checks_name, schemes });
    let config =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().map_err(unusable)?;
    let config = config.dangerous().with_custom_certificate_verifier(verifier);
    let config = match (&settings.certificate, &settings.key) {
        (None, None) => config.with_no_client_auth(),
        (None, Some(_)) => return Err(Error::new("the option `tls-key` needs `tls-cert`")),
        (Some(certificate), key) => config
            .with_client_auth_cert(certificates(certificate)?, private_key(key.as_ref().unwrap_or(certificate))?)
            .map_err(unusable)?,
    };
    let name = ServerName::try_from(settings.host.clone()).map_err(unusable)?;
    ClientConnection::new(Arc::new(config), name).map_err(unusable)
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot set up TLS: {cause}"))
}

fn checks(settings: &Settings, provider: &Arc<CryptoProvider>) -> Result<Arc<WebPkiServerVerifier>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &settings.issuers {
        Some(path) => certificates(path)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider.clone()).build().map_err(|_| {
        Error::new("no issuer of certificates is trusted").with_help("name the server's issuer with `tls-ca=FILE`")
    })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| Error::io("read", path, &cause))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found = CertificateDer::pem_slice_iter(&read(path)?).collect::<Result<Vec<_>, _>>();
    let found = found.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| Error::new(format!("{} holds no certificate in the PEM format", path.display())))
}

/// PEM for libpq, or DER for JDBC.
fn private_key(path: &Path) -> Result<PrivateKeyDer<'static>> {
    let bytes = read(path)?;
    let key = PrivateKeyDer::from_pem_slice(&bytes).ok().or_else(|| bytes.try_into().ok());
    key.ok_or_else(|| Error::new(format!("{} holds no private key without a passphrase", path.display())))
}

/// Why the handshake failed.
pub fn explain(settings: &Settings, cause: &io::Error) -> Error {
    let place = settings.place();
    let Some(rustls::Error::InvalidCertificate(fault)) = cause.get_ref().and_then(|cause| cause.downcast_ref()) else {
        return Error::new(format!("cannot agree on TLS with PostgreSQL at {place}: {cause}"));
    };
    let (fault, help) = match fault {
        CertificateError::UnknownIssuer | CertificateError::BadSignature => {
            ("has an issuer that is not trusted".into(), "name the issuer's certificate with `tls-ca=FILE`")
        }
        _ if is_about_name(fault) => {
            (format!("is for another host: {fault}"), "connect by a name that the certificate has")
        }
        _ => (format!("is not valid: {fault}"), "give the server a current certificate from an issuer"),
    };
    Error::new(format!("the certificate of PostgreSQL at {place} {fault}"))
        .with_help(format!("{help}; `tls=encrypt` accepts any certificate, and so any server"))
}

fn is_about_name(fault: &CertificateError) -> bool {
    matches!(fault, CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. })
}

#[derive(Debug)]
struct Verifier {
    /// Without them, any server will do.
    checks: Option<Arc<WebPkiServerVerifier>>,
    checks_name: bool,
    schemes: Vec<SignatureScheme>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(checks) = &self.checks else { return Ok(ServerCertVerified::assertion()) };
        match checks.verify_server_cert(own, chain, name, ocsp, now) {
            // The name is looked at only once the chain has passed.
            Err(rustls::Error::InvalidCertificate(fault)) if !self.checks_name && is_about_name(&fault) => {
                Ok(ServerCertVerified::assertion())
            }
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let unchecked = Ok(HandshakeSignatureValid::assertion());
        self.checks.as_ref().map_or(unchecked, |checks| checks.verify_tls12_signature(message, own, signed))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let unchecked = Ok(HandshakeSignatureValid::assertion());
        self.checks.as_ref().map_or(unchecked, |checks| checks.verify_tls13_signature(message, own, signed))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.schemes.clone()
    }
}
