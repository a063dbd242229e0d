//! From a socket to a session: TLS, the password, and the settings that values depend on.

use std::io;
use std::time::Instant;

use jiff::tz::TimeZone;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use samovar_plugin_api::{Error, Result};
use samovar_sql::tls::Tls;

use crate::message::{check_text, garbled, put_text, sized, tag};
use crate::report::Report;
use crate::settings::Settings;
use crate::stream::{Stream, is_tick};
use crate::tls;
use crate::wire::Wire;

const PROTOCOL_3: u32 = 3 << 16;
const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xD2, 0x16, 0x2F];

/// A wire that is ready for statements, and the server's major version.
pub fn log_in(settings: &Settings) -> Result<(Wire, u32)> {
    let mut wire = Wire::new(protected(settings)?, settings.place(), settings.connect_timeout);
    let zone = zone_name();
    let mut parameters = vec![
        ("user", settings.user.as_str()),
        ("database", &settings.database),
        ("application_name", &settings.application),
        ("client_encoding", "UTF8"),
        ("DateStyle", "ISO"),
        ("standard_conforming_strings", "on"),
        ("TimeZone", &zone),
    ];
    parameters.extend(settings.search_path.as_deref().map(|path| ("search_path", path)));
    parameters.extend(settings.server_options.as_deref().map(|options| ("options", options)));
    parameters.iter().try_for_each(|(_, value)| check_text(value))?;
    sized(&mut wire.out.0, 4, |out| {
        out.extend(PROTOCOL_3.to_be_bytes());
        parameters.iter().flat_map(|(name, value)| [name, value]).for_each(|text| put_text(out, text));
        out.push(0);
    });
    let (mut scram, mut version) = (None, 0);
    loop {
        match wire.next()? {
            tag::AUTHENTICATION => authenticate(&mut wire, settings, &mut scram)?,
            tag::ERROR => return Err(explain(settings, &*Report::parse(wire.body())?)),
            tag::KEY => wire.key = wire.body().0.to_vec(),
            tag::PARAMETER_STATUS => {
                let mut body = wire.body();
                if body.text()? == "server_version" {
                    let text = body.text()?;
                    version = text
                        .split(|c: char| !c.is_ascii_digit())
                        .next()
                        .and_then(|major| major.parse().ok())
                        .unwrap_or(0);
                }
            }
            tag::READY if scram.is_none() => break,
            tag::READY => return Err(garbled()),
            _ => {}
        }
    }
    wire.patience = settings.read_timeout;
    Ok((wire, version))
}

fn protected(settings: &Settings) -> Result<Stream> {
    let (mut stream, started) = (Stream::open(settings)?, Instant::now());
    if settings.tls == Tls::Off {
        return Ok(stream);
    }
    let patiently = |step: &mut dyn FnMut() -> io::Result<bool>| loop {
        match step() {
            Ok(true) => return Ok(()),
            Err(cause) if !is_tick(&cause) => return Err(cause),
            _ if settings.connect_timeout.is_some_and(|limit| started.elapsed() > limit) => {
                return Err(io::Error::other("it does not answer"));
            }
            _ => {}
        }
    };
    // One byte and no more is read in the clear, so nothing can be slipped in before the handshake.
    let mut answer = [0];
    let asked = stream.write(&TLS_REQUEST).and_then(|_| patiently(&mut || stream.read(&mut answer).map(|_| true)));
    asked.map_err(|cause| Error::new(format!("cannot connect to PostgreSQL at {}: {cause}", settings.place())))?;
    match (&answer, settings.tls) {
        (b"S", _) => stream.tls = Some(Box::new(tls::client(settings)?)),
        (b"N", Tls::Try) => {}
        (b"N", _) => {
            return Err(Error::new(format!("PostgreSQL at {} does not offer TLS", settings.place()))
                .with_help("turn on `ssl` in the server, or send everything in the clear with `tls=off`"));
        }
        _ => return Err(garbled()),
    }
    match patiently(&mut || stream.shake_hands()) {
        Ok(()) => Ok(stream),
        Err(_) if settings.tls == Tls::Try => Stream::open(settings),
        Err(cause) => Err(tls::explain(settings, &cause)),
    }
}

/// Answers one request. `scram` is there until the server has shown that it knows the password too.
fn authenticate(wire: &mut Wire, settings: &Settings, scram: &mut Option<ScramSha256>) -> Result<()> {
    let (user, place) = (&settings.user, settings.place());
    let password = || {
        let password = settings.password.as_ref().map(|password| password.reveal());
        password.filter(|password| !password.is_empty()).ok_or_else(|| {
            Error::new(format!("PostgreSQL at {place} wants a password for the user {user}"))
                .with_help("give the connection a password")
        })
    };
    let unproven =
        |cause| Error::new(format!("PostgreSQL at {place} failed to prove that it knows the password: {cause}"));
    let (mut body, mut answer) = (wire.body(), Vec::new());
    match (body.number()?, scram.as_mut()) {
        (0, None) => return Ok(()),
        (3, None) => put_text(&mut answer, password()?),
        (5, None) => put_text(&mut answer, &md5_hash(user.as_bytes(), password()?.as_bytes(), body.array()?)),
        (10, None) if body.0.split(|byte| *byte == 0).any(|method| method == SCRAM_SHA_256.as_bytes()) => {
            let first = scram.insert(ScramSha256::new(password()?.as_bytes(), ChannelBinding::unsupported()));
            put_text(&mut answer, SCRAM_SHA_256);
            sized(&mut answer, 0, |out| out.extend_from_slice(first.message()));
        }
        (11, Some(exchange)) => {
            exchange.update(body.0).map_err(unproven)?;
            answer.extend_from_slice(exchange.message());
        }
        (12, Some(exchange)) => return exchange.finish(body.0).map_err(unproven).map(|()| *scram = None),
        (_, Some(_)) => return Err(garbled()),
        (_, None) => {
            return Err(Error::new(format!("PostgreSQL at {place} wants a login by Kerberos, SSPI or OAuth"))
                .with_help("allow a password or a certificate in pg_hba.conf, or connect through ODBC"));
        }
    }
    wire.out.message(b'p', |out| out.extend(answer));
    Ok(())
}

fn explain(settings: &Settings, report: &Report) -> Error {
    let error = Error::new(format!("PostgreSQL at {} refuses the login: {}", settings.place(), report.text()));
    match report.code.as_str() {
        "28P01" => error.with_help("check the user and the password"),
        "28000" => error.with_help("check the user, the option `tls`, and the server's pg_hba.conf"),
        "3D000" => error.with_help("check the name of the database, or create it"),
        "53300" | "57P03" => error.with_help("try again later"),
        _ => error,
    }
}

/// The zone of the process, as the server names it. The driver converts values itself, so this matters only to SQL.
fn zone_name() -> String {
    let zone = TimeZone::try_system().unwrap_or(TimeZone::UTC);
    let rule = || std::env::var("TZ").ok().filter(|rule| TimeZone::posix(rule).is_ok());
    zone.iana_name().map(str::to_owned).or_else(rule).unwrap_or_else(|| {
        // POSIX counts offsets to the west.
        let east = zone.to_offset(jiff::Timestamp::now()).seconds() / 60;
        format!("LOCAL{}{}:{:02}", if east > 0 { '-' } else { '+' }, east.abs() / 60, east.abs() % 60)
    })
}
