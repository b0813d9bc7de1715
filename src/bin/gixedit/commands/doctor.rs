//! `doctor`.

use std::io;

use gixedit::Result;
use gixedit::target::Finding;
use serde::Serialize;

use crate::global::Global;
use crate::output::{BOLD, Console, GREEN, PLAIN, Reply, Show, YELLOW};

/// A missing piece is the answer and no failure, since few users need them all.
pub fn run(global: &Global) -> Result<Reply> {
    Ok(Reply::new(Report { checks: global.open()?.doctor() }))
}

#[derive(Serialize)]
struct Report {
    checks: Vec<Finding>,
}

impl Show for Report {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        for Finding { name, ok, detail, fix, .. } in &self.checks {
            let (style, mark) = if *ok { (GREEN, "ok") } else { (YELLOW, "no") };
            console.out.write(style, mark)?;
            console.out.write(BOLD, &format!("  {name:<12}"))?;
            console.out.line(PLAIN, detail)?;
            fix.iter()
                .try_for_each(|fix| console.out.line(PLAIN, &format!("{:16}fix: {fix}", "")))?;
        }
        Ok(())
    }
}
