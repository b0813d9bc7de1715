//! A library object that another language holds.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// An engine, a request, a plan, a stream, a run or a session. Clones share the object.
#[derive(Clone)]
pub struct Handle(Arc<dyn Any + Send + Sync>);

impl Handle {
    pub(crate) fn new(object: impl Send + Sync + 'static) -> Self {
        Self(Arc::new(object))
    }

    pub(crate) fn get<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.0.clone().downcast().ok()
    }
}

/// Locks `mutex`, poisoned or not: the panic was reported, and the object may still be of use.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
