//! REST calls: the token, idempotency keys, redirects, rate limits and retries.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};
use ureq::http::{HeaderMap, Method, Request};

use super::transport::Origin;
use crate::backend::commits::address::Address;
use crate::error::refuse;
use crate::sys::now;
use crate::{Cancel, Reason, Result, ToolError};

pub(super) const ATTEMPTS: usize = 2;
const PAUSE: Duration = Duration::from_millis(250);
/// A rate limit that lasts longer is the caller's to wait for.
const LONGEST_WAIT: u64 = 15;
/// What GitHub asks for when a rate limit names no time.
const USUAL_WAIT: u64 = 60;
const CANCEL_POLL: Duration = Duration::from_millis(20);
const MAX_REDIRECTS: usize = 5;
const MAX_RESPONSE: u64 = 2 << 30;

#[derive(Clone)]
pub(super) struct Client {
    agent: ureq::Agent,
    origin: Origin,
    /// The repository's own address in the API.
    base: String,
    token: Option<String>,
    pub token_variable: &'static str,
    headers: &'static [(&'static str, &'static str)],
    pub cancel: Cancel,
}

pub(super) struct Call {
    method: Method,
    /// From the repository's address on, and already percent-encoded.
    path: String,
    /// The JSON and the `Idempotency-Key` of a write.
    write: Option<(Vec<u8>, String)>,
    /// Whether only the status of a success is wanted, so that its body is not downloaded.
    is_probe: bool,
}

impl Call {
    pub fn get(path: String) -> Self {
        Self { method: Method::GET, path, write: None, is_probe: false }
    }

    /// Makes a write for the operation with this `key`. Each write gets its own `Idempotency-Key`,
    /// or a server that honours the header would answer the second with the first one's response.
    pub fn post(path: &str, body: &Value, key: &str) -> Self {
        let call = Self { method: Method::POST, ..Self::get(path.to_owned()) };
        let body = body.to_string().into_bytes();
        let header = call.header(key, &body);
        Self { write: Some((body, header)), ..call }
    }

    pub fn patch(path: &str, body: &Value, key: &str) -> Self {
        Self { method: Method::PATCH, ..Self::post(path, body, key) }
    }

    /// Derives the `Idempotency-Key` from `step` instead of the body, which a retry may change.
    pub fn with_idempotency_step(mut self, key: &str, step: &str) -> Self {
        let header = self.header(key, step.as_bytes());
        self.write = self.write.map(|(body, _)| (body, header));
        self
    }

    fn header(&self, key: &str, step: &[u8]) -> String {
        let named = serde_json::json!([key, self.path]).to_string();
        let digest = Sha256::new_with_prefix(named).chain_update(step).finalize();
        let bytes = digest.first_chunk().copied().unwrap_or_default();
        uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()
    }
}

/// A success, or a refusal that a retry would not change.
pub(super) struct Response {
    pub status: u16,
    pub body: Vec<u8>,
}

impl Response {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// Returns the error message in the body, if there is one.
    pub fn message(&self) -> String {
        #[derive(Deserialize)]
        struct Body {
            message: String,
            errors: Option<Value>,
        }
        let Ok(Body { message, errors }) = serde_json::from_slice(&self.body) else {
            return String::new();
        };
        errors.into_iter().fold(message, |message, errors| format!("{message} {errors}"))
    }

    /// Checks a refusal's message for any of `phrases`, since one status has many causes.
    pub fn mentions(&self, phrases: &[&str]) -> bool {
        let message = self.message().to_ascii_lowercase().replace('-', " ");
        phrases.iter().any(|phrase| message.contains(phrase))
    }
}

/// A transport error, a 5xx or a rate limit.
pub(super) struct CallError {
    what: String,
    pub retry: Retry,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Retry {
    /// A 5xx or a broken connection, after which a write may have landed.
    Soon,
    /// A rate limit, for so many seconds.
    After(u64),
    Never,
}

impl Client {
    pub fn new(
        api_url: &str,
        address: &Address,
        token_variable: &'static str,
        headers: &'static [(&'static str, &'static str)],
    ) -> Result<Self> {
        // The address is not repeated, as it may hold a password.
        let Some(origin) = Origin::of(api_url).filter(|_| !api_url.contains(['?', '#'])) else {
            refuse!(
                Malformed,
                "the API's address must be https://HOST[:PORT][/PATH], with no user"
            );
        };
        let token = address.token.clone().map(|secret| secret.0);
        let token = token.or_else(|| std::env::var(token_variable).ok());
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        if token.as_ref().is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            refuse!(Malformed, "the token has a character that no token has; see {token_variable}");
        }
        let (agent, base) =
            (origin.connect(address)?, format!("{api_url}/repos/{}", address.repository));
        let client =
            Self { agent, origin, base, token, token_variable, headers, cancel: Cancel::new() };
        // The variable may hold another server's token by now, or the state be a stranger's.
        if address.known_token.as_ref().zip(client.token_hash()).is_some_and(|(was, is)| *was != is)
        {
            refuse!(
                Denied,
                "the operation went to {api_url} with another token; to send this one there, \
                 give that address as --api-url"
            );
        }
        Ok(client)
    }

    pub fn token_hash(&self) -> Option<String> {
        let digest =
            Sha256::new_with_prefix(&self.base).chain_update(self.token.as_ref()?).finalize();
        Some(format!("{:.16}", hex::encode(digest)))
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// Sends a call that must succeed, and decodes its response.
    pub fn json<T: DeserializeOwned>(&self, call: &Call) -> Result<T> {
        self.decode(call, &self.send(call)?)
    }

    /// Like [`json`](Self::json), but `None` if the status is one of those for an `absent` thing.
    pub fn find<T: DeserializeOwned>(&self, path: String, absent: &[u16]) -> Result<Option<T>> {
        let call = Call::get(path);
        let response = self.send(&call)?;
        (!absent.contains(&response.status)).then(|| self.decode(&call, &response)).transpose()
    }

    /// Asks whether the server has something, without downloading it.
    pub fn has(&self, path: String) -> Result<bool> {
        Ok(self.send(&Call { is_probe: true, ..Call::get(path) })?.is_success())
    }

    pub fn decode<T: DeserializeOwned>(&self, call: &Call, response: &Response) -> Result<T> {
        if !response.is_success() {
            return Err(self.rejection(call, response));
        }
        serde_json::from_slice(&response.body).map_err(|error| {
            let what = format!("the response is not what the API describes ({error})");
            self.failure(call, &CallError { what, retry: Retry::Soon })
        })
    }

    /// Sends an idempotent call, and retries it once.
    pub fn send(&self, call: &Call) -> Result<Response> {
        let mut result = self.attempt(call);
        for _ in 1..ATTEMPTS {
            if result.as_ref().is_err_and(|failure| self.wait(failure)) {
                result = self.attempt(call);
            }
        }
        result.map_err(|failure| self.failure(call, &failure))
    }

    /// Waits for the next attempt. Returns `false` if there is to be none.
    pub fn wait(&self, failure: &CallError) -> bool {
        match failure.retry {
            Retry::Soon => std::thread::sleep(PAUSE),
            Retry::After(seconds @ ..=LONGEST_WAIT) => {
                let end = Instant::now() + Duration::from_secs(seconds);
                while Instant::now() < end {
                    if self.cancel.is_cancelled() {
                        return false;
                    }
                    std::thread::sleep(CANCEL_POLL);
                }
            }
            _ => return false,
        }
        true
    }

    pub fn attempt(&self, call: &Call) -> Result<Response, CallError> {
        let mut url = format!("{}{}", self.base, call.path);
        for _ in 0..=MAX_REDIRECTS {
            let (headers, response) = self.exchange(call, &url).map_err(|error| CallError {
                retry: if is_about_tls(&error) { Retry::Never } else { Retry::Soon },
                what: error.to_string(),
            })?;
            let header = |name: &str| headers.get(name)?.to_str().ok();
            let failure = |retry| CallError { what: status_of(&response), retry };
            match (response.status, header("location"), rate_limit(&response, header)) {
                (301 | 302 | 307 | 308, Some(location), _) => url = self.redirect(location)?,
                (.., Some(wait)) => return Err(failure(Retry::After(wait))),
                (408 | 500.., ..) => return Err(failure(Retry::Soon)),
                _ => return Ok(response),
            }
        }
        Err(CallError { what: "it redirects in a loop".to_owned(), retry: Retry::Never })
    }

    fn exchange(&self, call: &Call, url: &str) -> Result<(HeaderMap, Response), ureq::Error> {
        let mut request = Request::builder().method(&call.method).uri(url);
        for (name, value) in self.headers {
            request = request.header(*name, *value);
        }
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = match &call.write {
            None => self.agent.run(request.body(())?),
            Some((body, key)) => {
                request = request.header("Content-Type", "application/json");
                self.agent.run(request.header("Idempotency-Key", key).body(&body[..])?)
            }
        };
        let (head, body) = response?.into_parts();
        let body = match call.is_probe && head.status.is_success() {
            true => Vec::new(),
            false => body.into_with_config().limit(MAX_RESPONSE).read_to_vec()?,
        };
        Ok((head.headers, Response { status: head.status.as_u16(), body }))
    }

    /// Resolves a redirect, as for a renamed repository. Refuses one to another origin.
    fn redirect(&self, location: &str) -> Result<String, CallError> {
        let elsewhere = match Origin::of(location) {
            Some(origin) if origin == self.origin => return Ok(location.to_owned()),
            None if location.starts_with('/') && !location.starts_with("//") => {
                return Ok(format!("{}{location}", self.origin));
            }
            origin => origin.map_or("another place".to_owned(), |origin| origin.to_string()),
        };
        let what = format!(
            "it redirects to {elsewhere}, which is not followed; if the API has moved, give \
             its new address"
        );
        Err(CallError { what, retry: Retry::Never })
    }

    pub fn failure(&self, call: &Call, failure: &CallError) -> ToolError {
        if matches!(failure.retry, Retry::After(_)) && self.cancel.is_cancelled() {
            let advice = "; the wait for the rate limit was cancelled";
            return self.error(Reason::Cancelled, call, &failure.what, advice);
        }
        let advice = match failure.retry {
            Retry::Soon if call.write.is_some() => MAY_HAVE_LANDED.to_owned(),
            Retry::Soon => "; try again".to_owned(),
            Retry::After(wait) => format!("; the rate limit ends in {wait} seconds"),
            Retry::Never => String::new(),
        };
        let error = self.error(Reason::Remote, call, &failure.what, &advice);
        match failure.retry {
            Retry::After(wait) => error.with_data("retry_after", wait),
            retry => error.with_recoverable(retry == Retry::Soon),
        }
    }

    /// Makes the error for a response that refuses the call.
    pub fn rejection(&self, call: &Call, response: &Response) -> ToolError {
        let check = format!("; check the token in {} and its rights", self.token_variable);
        let (reason, advice) = match response.status {
            400 | 403 | 422 if response.mentions(&["too large", "too big"]) => {
                (Reason::TooLarge, "")
            }
            401 | 403 => (Reason::Denied, &*check),
            // A repository that the token may not see, or not write to, is hidden.
            404 if call.write.is_some() => (Reason::Denied, &*check),
            404 if call.path.is_empty() => (Reason::NoRepository, &*check),
            409 | 422 if response.mentions(&["protected branch", "rule violation"]) => {
                (Reason::Denied, "")
            }
            409 => (Reason::Stale, ""),
            413 => (Reason::TooLarge, ""),
            422 if call.write.is_some() => (Reason::Unsupported, ""),
            423 => (Reason::ReadOnly, ""),
            _ => (Reason::Remote, ""),
        };
        let error = self.error(reason, call, &status_of(response), advice);
        error.with_recoverable(false).with_data("status", response.status)
    }

    fn error(&self, reason: Reason, call: &Call, what: &str, advice: &str) -> ToolError {
        // A server may quote the headers that it got.
        let what =
            self.token.iter().fold(what.to_owned(), |what, token| what.replace(token, "***"));
        let (what, Call { method, path, .. }) = (crate::text::clip(what.as_bytes(), 400), call);
        ToolError::new(reason, format!("{method} {}{path} failed: {what}{advice}", self.base))
    }
}

pub(super) const MAY_HAVE_LANDED: &str = "; the write may have landed, so send the request again \
     with `data.key` as its key, which applies it only once";

fn status_of(response: &Response) -> String {
    format!("status {} {}", response.status, response.message()).trim_end().to_owned()
}

/// How many seconds to wait, if the response is a rate limit.
fn rate_limit<'h>(response: &Response, header: impl Fn(&str) -> Option<&'h str>) -> Option<u64> {
    if !matches!(response.status, 403 | 429) {
        return None;
    }
    let until = |second: i64| u64::try_from(second.saturating_sub(now().as_second())).unwrap_or(0);
    let date = |text| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok();
    let asked = header("retry-after")
        .and_then(|text| text.parse().ok().or_else(|| Some(until(date(text)?.as_second()))));
    let is_used_up = header("x-ratelimit-remaining") == Some("0");
    let reset = || Some(until(header("x-ratelimit-reset").filter(|_| is_used_up)?.parse().ok()?));
    let is_limit =
        response.status == 429 || is_used_up || response.message().contains("rate limit");
    asked.or_else(reset).or(is_limit.then_some(USUAL_WAIT))
}

/// A certificate that is not trusted now will not be on a second attempt.
fn is_about_tls(error: &ureq::Error) -> bool {
    let cause = match error {
        ureq::Error::Rustls(cause) => Some(cause),
        ureq::Error::Io(io) => io.get_ref().and_then(|inner| inner.downcast_ref()),
        _ => None,
    };
    matches!(cause, Some(rustls::Error::InvalidCertificate(_)))
}

/// Percent-encodes a path or a query value. A `/` stays, as both forges want it in a branch's name.
pub(super) fn encoded(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte);
    let piece =
        |byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
    text.bytes().map(piece).collect()
}
