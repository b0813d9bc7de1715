//! Where Unix and Windows differ: permissions, owners, links and files that are in use.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod imp;

use std::io;
use std::time::Duration;

pub(super) use imp::*;

#[derive(Clone, Copy)]
pub(super) enum Rename {
    /// Fails if something has the new name.
    IfFree,
    /// Swaps the two.
    Exchange,
}

/// On Windows, a virus scanner or an indexer often has a file open for a moment.
pub(super) fn retry_if_shared<T>(call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    const SHARING_VIOLATION: i32 = 32;
    const LOCK_VIOLATION: i32 = 33;
    retry(call, |error| {
        cfg!(windows) && matches!(error.raw_os_error(), Some(SHARING_VIOLATION | LOCK_VIOLATION))
    })
}

/// Tries for about half a second, and then says that the file is busy.
fn retry<T>(
    mut call: impl FnMut() -> io::Result<T>,
    is_shared: impl Fn(&io::Error) -> bool,
) -> io::Result<T> {
    let mut pauses = [5, 20, 75, 150, 250].into_iter().map(Duration::from_millis);
    loop {
        match call() {
            Err(error) if is_shared(&error) => match pauses.next() {
                Some(pause) => std::thread::sleep(pause),
                None => return Err(io::Error::new(io::ErrorKind::ResourceBusy, error)),
            },
            other => return other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_use_is_retried_and_then_reported_as_busy() {
        let mut failures = 2..;
        let soon_free = || failures.next().filter(|&n| n > 3).ok_or(io::Error::other("shared"));
        assert_eq!(retry(soon_free, |_| true).unwrap(), 4);
        let never_free = retry(|| Err::<(), _>(io::Error::other("shared")), |_| true);
        assert_eq!(never_free.unwrap_err().kind(), io::ErrorKind::ResourceBusy);
    }
}
