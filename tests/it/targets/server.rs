//! A small HTTP server on loopback, for playing a forge or a proxy in front of one.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn forward_to(&self, url: &str) -> Response {
        let mut request =
            ureq::http::Request::builder().method(&*self.method).uri(format!("{url}{}", self.path));
        for (name, value) in self.headers.iter().filter(|(name, _)| *name != "host") {
            request = request.header(name, value);
        }
        let agent =
            ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
        let mut response =
            agent.build().new_agent().run(request.body(&self.body[..]).unwrap()).unwrap();
        let body = response.body_mut().with_config().read_to_vec().unwrap();
        Response { status: response.status().as_u16(), headers: String::new(), body }
    }
}

pub struct Response {
    pub status: u16,
    headers: String,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, headers: String::new(), body: body.to_string().into() }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }
}

/// Gives `None` to break the connection.
type Handler = dyn Fn(&Request) -> Option<Response> + Send + Sync;

pub struct Server {
    pub url: String,
    address: SocketAddr,
    seen: Arc<Mutex<Vec<Request>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) -> Self {
        Self::start_with(None, Arc::new(handler))
    }

    pub fn start_with(tls: Option<Arc<rustls::ServerConfig>>, handler: Arc<Handler>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let url = format!("http{}://{address}", if tls.is_some() { "s" } else { "" });
        let server = Self { url, address, seen: Arc::default(), is_stopped: Arc::default() };
        let (seen, is_stopped) = (server.seen.clone(), server.is_stopped.clone());
        let handler = Arc::new(move |request: Request| {
            seen.lock().unwrap().push(request.clone());
            handler(&request)
        });
        std::thread::spawn(move || {
            for stream in listener.incoming().take_while(|_| !is_stopped.load(Ordering::SeqCst)) {
                let (stream, tls, handler) = (stream.unwrap(), tls.clone(), handler.clone());
                std::thread::spawn(move || match tls.map(rustls::ServerConnection::new) {
                    Some(tls) => serve(rustls::StreamOwned::new(tls.unwrap(), stream), &*handler),
                    None => serve(stream, &*handler),
                });
            }
        });
        server
    }

    pub fn seen(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }

    pub fn writes(&self) -> Vec<Request> {
        self.seen().into_iter().filter(|request| request.method != "GET").collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(
    stream: impl Read + Write,
    handler: &dyn Fn(Request) -> Option<Response>,
) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let head = (&mut stream).lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let Some((first, headers)) = head.split_first() else { return Ok(()) };
    let headers = headers.iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> =
        headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |len| len.parse().unwrap())];
    stream.read_exact(&mut body)?;
    let words: Vec<&str> = first.split(' ').collect();
    let request = Request { method: words[0].into(), path: words[1].into(), headers, body };
    let Some(Response { status, headers, body }) = handler(request) else { return Ok(()) };
    let head = format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n",
        body.len()
    );
    stream.get_mut().write_all(&[head.as_bytes(), &body].concat())?;
    stream.get_mut().flush()
}
