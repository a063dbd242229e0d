//! What the operating system says of the machine and the process. Each gives `None` where it does not say.

#[cfg(unix)]
pub fn host_name() -> Option<String> {
    nix::unistd::gethostname().ok()?.into_string().ok()
}

#[cfg(not(unix))]
pub fn host_name() -> Option<String> {
    std::env::var("COMPUTERNAME").ok()
}

/// The first IPv4 address of a network interface, if possible one that other machines can reach.
pub fn address() -> Option<String> {
    #[cfg(unix)]
    let addresses =
        nix::ifaddrs::getifaddrs().ok()?.filter_map(|interface| Some(interface.address?.as_sockaddr_in()?.ip()));
    #[cfg(not(unix))]
    let addresses = std::iter::empty::<std::net::Ipv4Addr>();
    addresses.min_by_key(|address| (address.is_loopback(), address.is_link_local())).map(|address| address.to_string())
}

#[cfg(unix)]
pub fn cpu_millis() -> Option<i64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    getrusage(UsageWho::RUSAGE_SELF).ok().map(|usage| (usage.user_time() + usage.system_time()).num_milliseconds())
}

#[cfg(not(unix))]
pub fn cpu_millis() -> Option<i64> {
    None
}

/// A size from one of Linux's lists in `/proc`.
pub fn bytes(list: &str, name: &str) -> Option<i64> {
    let lines = std::fs::read_to_string(format!("/proc/{list}")).ok()?;
    let size = lines.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    size.split_whitespace().next()?.parse::<i64>().ok()?.checked_mul(1024)
}
