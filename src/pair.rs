//! Something as it was before a change and as it is after.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// An old and a new value. It is stored as a list of the two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "[T; 2]")]
pub(crate) struct Pair<T> {
    pub old: T,
    pub new: T,
}

impl<T> Pair<T> {
    pub fn new(old: T, new: T) -> Self {
        Self { old, new }
    }

    pub fn as_ref(&self) -> Pair<&T> {
        Pair::new(&self.old, &self.new)
    }

    #[cfg(feature = "git")]
    pub fn reversed(self) -> Self {
        Self::new(self.new, self.old)
    }

    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Pair<U> {
        Pair::new(convert(self.old), convert(self.new))
    }

    pub fn try_map<U, E>(self, mut convert: impl FnMut(T) -> Result<U, E>) -> Result<Pair<U>, E> {
        Ok(Pair::new(convert(self.old)?, convert(self.new)?))
    }
}

impl<'a, T> Pair<&'a [T]> {
    /// Pairs up the items of two lists that are sorted by `key`. An item that only one list has
    /// stands alone.
    pub fn matched_by<K: Ord>(
        self,
        key: impl Fn(&'a T) -> K,
    ) -> impl Iterator<Item = Pair<Option<&'a T>>> {
        let Pair { mut old, mut new } = self.map(|items| items.iter().peekable());
        std::iter::from_fn(move || {
            let order = match (old.peek(), new.peek()) {
                (Some(old), Some(new)) => key(old).cmp(&key(new)),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (None, None) => return None,
            };
            Some(Pair::new(old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge())))
        })
    }
}

impl<T> From<[T; 2]> for Pair<T> {
    fn from([old, new]: [T; 2]) -> Self {
        Self { old, new }
    }
}

impl<T: Serialize> Serialize for Pair<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [&self.old, &self.new].serialize(serializer)
    }
}
