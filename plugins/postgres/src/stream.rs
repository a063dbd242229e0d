//! The socket to a server, and TLS on it.

use std::io::{self, ErrorKind, Read, Write};
use std::net::ToSocketAddrs;
use std::time::Duration;

use rustls::ClientConnection;
use samovar_plugin_api::{Error, Result};
use socket2::{SockAddr, Socket, TcpKeepalive, Type};

use crate::settings::Settings;

/// How long a read or a write blocks before its caller may look at the clock, at an interrupt, or the other way.
const TICK: Duration = Duration::from_millis(20);

pub struct Stream {
    socket: Socket,
    pub peer: SockAddr,
    pub tls: Option<Box<ClientConnection>>,
}

impl Stream {
    /// Tries each address of the host in turn.
    pub fn open(settings: &Settings) -> Result<Self> {
        let mut failure = io::Error::from(ErrorKind::AddrNotAvailable);
        for peer in peers(settings)? {
            match Self::to(peer, settings.connect_timeout, settings.keep_alive) {
                Ok(stream) => return Ok(stream),
                // That a host has no IPv6 says less than that its port is closed.
                Err(_) if failure.kind() == ErrorKind::ConnectionRefused => {}
                Err(cause) => failure = cause,
            }
        }
        let (cause, help) = match failure.kind() {
            ErrorKind::ConnectionRefused => ("the connection was refused".into(), "that the server is running"),
            ErrorKind::NotFound => ("there is no such socket".into(), "that the server is running"),
            ErrorKind::TimedOut => ("it does not answer".into(), "the firewall, or raise `connect-timeout`"),
            _ => (failure.to_string(), "the network"),
        };
        Err(Error::new(format!("cannot connect to PostgreSQL at {}: {cause}", settings.place()))
            .with_help(format!("check the host, the port and {help}")))
    }

    pub fn to(peer: SockAddr, timeout: Option<Duration>, keep_alive: bool) -> io::Result<Self> {
        let socket = Socket::new(peer.domain(), Type::STREAM, None)?;
        match timeout.filter(|_| !peer.is_unix()) {
            Some(timeout) => socket.connect_timeout(&peer, timeout)?,
            None => socket.connect(&peer)?,
        }
        if !peer.is_unix() {
            socket.set_tcp_nodelay(true)?;
            if keep_alive {
                socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(60)))?;
            }
        }
        socket.set_read_timeout(Some(TICK))?;
        socket.set_write_timeout(Some(TICK))?;
        Ok(Self { socket, peer, tls: None })
    }

    /// Takes some of `bytes`. With none, it only sends what TLS holds back.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.socket.write(bytes) };
        while tls.wants_write() {
            tls.write_tls(&mut self.socket)?;
        }
        tls.writer().write(bytes)
    }

    pub fn holds_back(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.wants_write())
    }

    /// Never writes, so it goes on while the server takes nothing.
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.socket.read(buffer) };
        loop {
            match tls.reader().read(buffer) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                    tls.read_tls(&mut self.socket)?;
                    tls.process_new_packets().map_err(io::Error::other)?;
                }
                outcome => return outcome,
            }
        }
    }

    /// Reads only what has arrived.
    pub fn read_now(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_nonblocking(true)?;
        let outcome = self.read(buffer);
        self.socket.set_nonblocking(false).and(outcome)
    }

    /// Goes on with the handshake of TLS, and says whether it is done.
    pub fn shake_hands(&mut self) -> io::Result<bool> {
        let Some(tls) = &mut self.tls else { return Ok(true) };
        tls.complete_io(&mut self.socket).map(|_| !tls.is_handshaking())
    }
}

/// Nothing went wrong, and nothing happened yet.
pub fn is_tick(cause: &io::Error) -> bool {
    // Windows reports a socket's own time limit as `TimedOut`, by which other systems mean that the peer is gone.
    matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
        || cfg!(windows) && cause.kind() == ErrorKind::TimedOut
}

fn peers(settings: &Settings) -> Result<Vec<SockAddr>> {
    let host = settings.host.as_str();
    if settings.is_socket() {
        return Ok(vec![SockAddr::unix(host).map_err(|cause| Error::io("connect to", host.as_ref(), &cause))?]);
    }
    let found = (host, settings.port).to_socket_addrs().map_err(|_| {
        Error::new(format!("cannot connect to PostgreSQL: the host {host} is unknown"))
            .with_help("check its spelling, and that this machine can look up names")
    })?;
    Ok(found.map(SockAddr::from).collect())
}
