//! Chooses the proxy for a forge from the environment.

use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

use crate::Result;
use crate::error::refuse;

/// Returns the proxy for `origin`, if it has one. Refuses one that cannot be used, since going
/// around it would send the token by a route that the user did not choose.
pub(super) fn for_origin(origin: &Uri) -> Result<Option<Proxy>> {
    let variables = match origin.scheme_str() {
        Some("https") => ["HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY"],
        _ => ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"],
    };
    let found = variables.into_iter().find_map(|name| Some((name, variable(name)?)));
    let Some((name, url)) = found.filter(|_| !is_exempt(origin)) else { return Ok(None) };
    // The address is not repeated, as it may hold a password.
    match Proxy::new(&url) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        Ok(_) => refuse!(
            Unsupported,
            "{name} names a SOCKS proxy, which gixedit cannot use; set {} to an HTTP proxy, or \
             put the forge's host in NO_PROXY",
            variables[0]
        ),
        Err(_) => refuse!(Malformed, "{name} is not a proxy's address, such as http://HOST:PORT"),
    }
}

/// Reads a variable by its name in upper or in lower case. An empty one is unset.
fn variable(name: &str) -> Option<String> {
    let read = |name: &str| Some(std::env::var(name).ok()?.trim().to_owned());
    [name, &name.to_lowercase()].into_iter().filter_map(read).find(|value| !value.is_empty())
}

/// Checks `NO_PROXY`, in which a name also stands for its subdomains.
fn is_exempt(origin: &Uri) -> bool {
    let (list, port) = (variable("NO_PROXY").unwrap_or_default(), origin.port_u16());
    let port = format!(":{}", port.unwrap_or_default());
    let hosts = list.split([',', ' ']).filter(|entry| !entry.is_empty());
    let hosts = hosts.map(|entry| entry.strip_suffix(&port).unwrap_or(entry));
    // ureq matches such patterns only as a part of a proxy.
    let patterns = hosts.fold(Proxy::builder(ProxyProtocol::Http), |patterns, host| {
        patterns.no_proxy(host).no_proxy(&format!(".{host}"))
    });
    patterns.build().is_ok_and(|patterns| patterns.is_no_proxy(origin))
}
