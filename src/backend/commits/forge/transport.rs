//! Where a forge's API is, and the connection to it.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustls::crypto::CryptoProvider;
use ureq::ProxyProtocol;
use ureq::http::Uri;
use ureq::tls::{PemItem, RootCerts, TlsConfig, TlsProvider};

use crate::backend::commits::address::Address;
use crate::error::refuse;
use crate::{Reason, Result, ToolError};

/// A response that trickles in may take this many time-outs in all.
const TIMEOUTS_PER_CALL: u32 = 30;
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24);

/// The one scheme, host and port that a token is sent to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Origin {
    is_https: bool,
    host: String,
    port: u16,
}

impl Origin {
    /// `None` unless `url` is HTTP or HTTPS, with no user or password in it.
    pub fn of(url: &str) -> Option<Self> {
        let uri: Uri = url.parse().ok()?;
        let is_https = match uri.scheme_str()? {
            "https" => true,
            "http" => false,
            _ => return None,
        };
        let authority = uri.authority().filter(|authority| !authority.as_str().contains('@'))?;
        let port = match authority.as_str().strip_prefix(authority.host())? {
            "" if is_https => 443,
            "" => 80,
            _ => authority.port_u16()?,
        };
        Some(Self { is_https, host: authority.host().to_ascii_lowercase(), port })
    }

    fn is_loopback(&self) -> bool {
        let address = self.host.trim_matches(['[', ']']).parse::<IpAddr>();
        self.host == "localhost" || address.is_ok_and(|address| address.is_loopback())
    }

    /// Makes an agent that follows no redirect, and takes every status as a response.
    pub fn connect(&self, address: &Address) -> Result<ureq::Agent> {
        if !(self.is_https || self.is_loopback() || address.allow_http) {
            refuse!(Denied, "{self} would get the token in the clear; use https, or --allow-http");
        }
        let timeout = address.timeout.min(LONGEST_TIMEOUT);
        let uri = self.to_string().parse().ok().filter(|_| !self.is_loopback());
        let proxy = uri.map(|uri| super::proxy::for_origin(&uri)).transpose()?.flatten();
        let needs_tls =
            self.is_https || proxy.as_ref().is_some_and(|it| it.protocol() == ProxyProtocol::Https);
        let mut config = ureq::Agent::config_builder()
            .proxy(proxy)
            .user_agent(concat!("gixedit/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_per_write(Some(timeout))
            .timeout_global(Some(timeout * TIMEOUTS_PER_CALL));
        if needs_tls {
            config = config.tls_config(tls(address)?);
        }
        Ok(config.build().new_agent())
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "http{}://{}:{}", if self.is_https { "s" } else { "" }, self.host, self.port)
    }
}

fn tls(address: &Address) -> Result<TlsConfig> {
    let Some(provider) = crypto_provider() else {
        refuse!(Unsupported, "this processor lacks the instructions that gixedit's TLS needs");
    };
    let from_environment = || std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty());
    let file = address.ca_file.clone().or_else(|| from_environment().map(PathBuf::from));
    Ok(TlsConfig::builder()
        .provider(TlsProvider::Rustls)
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(file.map_or(Ok(RootCerts::WebPki), roots_in)?)
        .build())
}

fn roots_in(file: PathBuf) -> Result<RootCerts> {
    let name = file.display();
    let pem = std::fs::read(&file)
        .map_err(|error| ToolError::io(format_args!("read the certificates in {name}"), &error))?;
    let certificates = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    match certificates.collect::<Vec<_>>() {
        none if none.is_empty() => {
            Err(ToolError::new(Reason::Malformed, format!("{name} holds no PEM certificate")))
        }
        certificates => Ok(RootCerts::new_with_certs(&certificates)),
    }
}

/// Whether HTTPS can be used on this processor.
#[cfg(feature = "git")]
pub(crate) fn has_tls() -> bool {
    crypto_provider().is_some()
}

/// Returns the cryptography for TLS, unless it would panic for lack of an instruction.
fn crypto_provider() -> Option<CryptoProvider> {
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::is_x86_feature_detected as has;
            (has!("aes") && has!("pclmulqdq") && has!("bmi1") && has!("adx") && has!("avx2"))
                .then(rustls_graviola::default_provider)
        }
        target_arch = "aarch64" => {
            use std::arch::is_aarch64_feature_detected as has;
            (has!("neon") && has!("aes") && has!("pmull") && has!("sha2"))
                .then(rustls_graviola::default_provider)
        }
        _ => None,
    }
}
