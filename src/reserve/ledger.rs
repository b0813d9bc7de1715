//! The reservations in force at one moment, and the rules for changing them.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::glob::Glob;
use super::pattern::{below, parse};
use super::{Conflict, Reservation, Reserve};
use crate::error::refuse;
use crate::path::TreePath;
use crate::{Reason, Result, ToolError};

const MAX_TTL: Duration = Duration::from_hours(366 * 24);
/// Every write reads them all, so their number and size are bounded.
const MAX_HOLDS: usize = 10_000;
const MAX_REASON_BYTES: usize = 1024;

/// A reservation as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Hold {
    id: String,
    agent: String,
    pattern: String,
    exclusive: bool,
    reason: Option<String>,
    created: Timestamp,
    expires: Timestamp,
}

pub(crate) struct Ledger {
    pub(super) holds: Vec<Hold>,
    now: Timestamp,
    /// Where the caller's top lies in the work tree of these holds.
    callers_top: TreePath,
}

/// How another work tree lies to the caller's.
#[cfg_attr(not(feature = "fs"), allow(dead_code))]
pub(crate) enum Nesting {
    /// Around it. The caller's top has this path there.
    Outer(TreePath),
    /// Inside it, at this path.
    Inner(TreePath),
}

impl Ledger {
    pub(super) fn at(now: Timestamp, mut holds: Vec<Hold>) -> Self {
        holds.retain(|hold| hold.expires > now);
        Self { holds, now, callers_top: TreePath::default() }
    }

    /// Another work tree's holds, made to answer for paths and patterns from the caller's top.
    pub fn nested(mut self, nesting: Nesting) -> Self {
        match nesting {
            Nesting::Outer(callers_top) => self.callers_top = callers_top,
            Nesting::Inner(top) => {
                self.holds.iter_mut().for_each(|hold| hold.pattern = below(&top, &hold.pattern));
            }
        }
        self
    }

    /// The other agents' holds that `wanted` cannot stand beside. Its patterns are anchored.
    pub fn conflicts(&self, agent: &str, wanted: &Reserve) -> Result<Vec<Conflict>> {
        let globs = wanted.patterns.iter().map(|it| parse(&below(&self.callers_top, it)));
        let globs = globs.collect::<Result<Vec<_>>>()?;
        let is_in_the_way = |(hold, held): &(&Hold, Glob)| {
            (hold.exclusive || wanted.exclusive) && globs.iter().any(|glob| glob.meets(held))
        };
        Ok(self.of_others(agent)?.iter().filter(|h| is_in_the_way(h)).map(|h| h.0.into()).collect())
    }

    /// Refuses if another agent's hold is in the way of `wanted`.
    pub fn check_free(&self, agent: &str, wanted: &Reserve) -> Result<()> {
        refuse_if_any("nothing was reserved", self.conflicts(agent, wanted)?)
    }

    /// Grants all of `wanted` or none. A pattern that the agent holds already is renewed.
    pub fn reserve(&mut self, agent: &str, wanted: &Reserve) -> Result<Vec<Reservation>> {
        let is_sensible = !wanted.ttl.is_zero() && wanted.ttl <= MAX_TTL;
        let Some(expires) = self.now.checked_add(wanted.ttl).ok().filter(|_| is_sensible) else {
            refuse!(Malformed, "a reservation must last for more than no time, and at most a year");
        };
        if wanted.reason.as_ref().is_some_and(|reason| reason.len() > MAX_REASON_BYTES) {
            refuse!(TooLarge, "a reservation's reason may have at most {MAX_REASON_BYTES} bytes");
        }
        self.check_free(agent, wanted)?;
        let mut granted = Vec::new();
        for pattern in &wanted.patterns {
            let is_it = |hold: &Hold| hold.agent == agent && hold.pattern == *pattern;
            let earlier = self.holds.iter().position(is_it).map(|index| self.holds.remove(index));
            let (id, created, reason) = earlier.map_or_else(
                || (crate::sys::unique_id(), self.now, None),
                |earlier| (earlier.id, earlier.created, earlier.reason),
            );
            let hold = Hold {
                id,
                agent: agent.to_owned(),
                pattern: pattern.clone(),
                exclusive: wanted.exclusive,
                reason: wanted.reason.clone().or(reason),
                created,
                expires,
            };
            granted.push(Reservation::from(&hold));
            self.holds.push(hold);
            if self.holds.len() > MAX_HOLDS {
                refuse!(TooLarge, "a work tree may have {MAX_HOLDS} reservations; use wider globs");
            }
        }
        Ok(granted)
    }

    /// Ends all of `ids` or none, and without them all that the agent holds.
    pub fn release(&mut self, agent: &str, ids: Option<&[String]>) -> Result<Vec<Reservation>> {
        for id in ids.unwrap_or_default() {
            let problem = match self.holds.iter().find(|hold| hold.id == *id) {
                Some(hold) if hold.agent == agent => continue,
                Some(hold) => format!("only its holder, {}, can release it", hold.agent),
                None => "it may have expired".to_owned(),
            };
            refuse!(NoReservation, "{agent} holds no reservation {id}; {problem}");
        }
        let is_meant =
            |hold: &mut Hold| hold.agent == agent && ids.is_none_or(|ids| ids.contains(&hold.id));
        Ok(self.holds.extract_if(.., is_meant).map(|hold| Reservation::from(&hold)).collect())
    }

    /// Refuses a write to `paths`, which start at the top, if another agent holds one exclusively.
    /// Gives a warning for each shared hold.
    pub fn admit(&self, agent: &str, paths: impl Iterator<Item = TreePath>) -> Result<Vec<String>> {
        let mut untouched = self.of_others(agent)?;
        if untouched.is_empty() {
            return Ok(Vec::new());
        }
        let (mut warnings, mut conflicts, mut first_refused) = (Vec::new(), Vec::new(), None);
        for path in paths {
            let only = Glob::only(self.callers_top.then(&path).as_str());
            for (hold, _) in untouched.extract_if(.., |(_, glob)| glob.meets(&only)) {
                if hold.exclusive {
                    first_refused.get_or_insert_with(|| path.clone());
                    conflicts.push(hold.into());
                } else {
                    warnings.push(format!("{path}: {}", Conflict::from(hold)));
                }
            }
        }
        let path = first_refused.unwrap_or_default();
        refuse_if_any(&format!("{path} is reserved"), conflicts)
            .map_err(|error| error.with_path(path.as_str()))?;
        Ok(warnings)
    }

    fn of_others(&self, agent: &str) -> Result<Vec<(&Hold, Glob)>> {
        let others = self.holds.iter().filter(|hold| hold.agent != agent);
        others.map(|hold| Ok((hold, parse(&hold.pattern)?))).collect()
    }
}

fn refuse_if_any(what: &str, conflicts: Vec<Conflict>) -> Result<()> {
    let Some(first) = conflicts.first() else { return Ok(()) };
    let more = if conflicts.len() > 1 { ", and `data.conflicts` has more" } else { "" };
    let message = format!("{what}: {first}{more}; work elsewhere, or wait for its release");
    let error = ToolError::new(Reason::Reserved, message).with_recoverable(true);
    Err(error.with_data("conflicts", conflicts))
}

impl From<&Hold> for Reservation {
    fn from(hold: &Hold) -> Self {
        Self {
            id: hold.id.clone(),
            agent_id: hold.agent.clone(),
            path_pattern: hold.pattern.clone(),
            exclusive: hold.exclusive,
            reason: hold.reason.clone(),
            created_at: format!("{:.3}", hold.created),
            expires_at: format!("{:.3}", hold.expires),
        }
    }
}

impl From<&Hold> for Conflict {
    fn from(hold: &Hold) -> Self {
        let Reservation { id, agent_id, path_pattern, exclusive, reason, expires_at, .. } =
            hold.into();
        Self { reservation_id: id, agent_id, pattern: path_pattern, exclusive, reason, expires_at }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_second(second: i64, earlier: &Ledger) -> Ledger {
        Ledger::at(Timestamp::from_second(second).unwrap(), earlier.holds.clone())
    }

    fn held_from_the_epoch() -> (Ledger, Reservation) {
        let mut ledger = Ledger::at(Timestamp::UNIX_EPOCH, Vec::new());
        let wanted = Reserve { reason: Some("why".into()), ..Reserve::new(["src/**"]) };
        let held = ledger.reserve("ada", &wanted).unwrap().remove(0);
        (ledger, held)
    }

    fn admits_bob(ledger: &Ledger) -> bool {
        ledger.admit("bob", [TreePath::parse("src/a").unwrap()].into_iter()).is_ok()
    }

    #[test]
    fn a_hold_ends_exactly_when_it_says() {
        let (ledger, held) = held_from_the_epoch();
        assert_eq!(held.expires_at, "1970-01-01T00:15:00.000Z");
        let (mut before, mut after) = (at_second(899, &ledger), at_second(900, &ledger));
        assert!(!admits_bob(&before) && admits_bob(&after));
        assert!(before.reserve("bob", &Reserve::new(["**"])).is_err());
        assert!(after.reserve("bob", &Reserve::new(["**"])).is_ok());
        let refusal = after.release("ada", Some(&[held.id])).unwrap_err();
        assert_eq!(refusal.reason(), Reason::NoReservation);
    }

    #[test]
    fn reserving_again_renews_the_same_hold() {
        let (ledger, first) = held_from_the_epoch();
        let mut ledger = at_second(600, &ledger);
        let again = ledger.reserve("ada", &Reserve::new(["src/**"])).unwrap();
        let expires_at = "1970-01-01T00:25:00.000Z".to_owned();
        assert_eq!(again, [Reservation { expires_at, ..first }]);
        assert!(!admits_bob(&at_second(1499, &ledger)) && admits_bob(&at_second(1500, &ledger)));
    }
}
