//! The server's loop. One thread reads, so that it can cancel the call that the other one runs.

use std::collections::HashMap;
use std::io::{self, BufReader};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use gixedit::Cancel;
use gixedit::tools::Session;
use serde_json::Value;

use super::messages::{CHUNK, decode, read_line, write};
use super::protocol;

/// How long calls may go on once the input has ended.
const GRACE: Duration = Duration::from_secs(5);

/// The requests that have been read and not yet answered, by id.
#[derive(Default)]
struct Pending(Mutex<HashMap<Value, Cancel>>);

impl Pending {
    fn lock(&self) -> MutexGuard<'_, HashMap<Value, Cancel>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Answers requests in the order sent, until the input ends or the client stops listening.
pub fn serve(mut session: Session) -> io::Result<()> {
    // A client may send much before it reads anything, so the queue has no bound.
    let ((sender, requests), pending) = (mpsc::channel(), Arc::<Pending>::default());
    let heard = pending.clone();
    std::thread::Builder::new().spawn(move || {
        let _ = listen(&heard, sender);
        std::thread::sleep(GRACE);
        heard.lock().values().for_each(Cancel::cancel);
    })?;
    for (request, cancel) in requests {
        let answer = protocol::answer(request, &mut session, &cancel);
        pending.lock().remove(&answer["id"]);
        match if cancel.is_cancelled() { Ok(()) } else { write(&answer) } {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
            written => written?,
        }
    }
    Ok(())
}

/// Queues each request, apart from those that cannot wait for a call to end.
fn listen(pending: &Pending, queue: Sender<(Value, Cancel)>) -> io::Result<()> {
    let mut input = BufReader::with_capacity(CHUNK, io::stdin().lock());
    while let Some(line) = read_line(&mut input)? {
        match line.and_then(|line| decode(&line)) {
            Err(answer) => write(&answer)?,
            Ok(None) => {}
            Ok(Some(message)) if message.get("id").is_none() => {
                if message["method"] == "notifications/cancelled" {
                    pending.lock().get(&message["params"]["requestId"]).inspect(|it| it.cancel());
                }
            }
            Ok(Some(request)) if request["method"] == "ping" => write(&protocol::pong(&request))?,
            Ok(Some(request)) => {
                let cancel = Cancel::new();
                pending.lock().insert(request["id"].clone(), cancel.clone());
                queue.send((request, cancel)).map_err(|_| io::ErrorKind::BrokenPipe)?;
            }
        }
    }
    Ok(())
}
