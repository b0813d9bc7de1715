//! `doctor`.

use std::io;

use gixedit::target::Finding;
use gixedit::{Advice, Result};
use serde::Serialize;

use crate::global::Global;
use crate::output::{BOLD, Console, GREEN, PLAIN, Reply, Show, YELLOW, advice};

/// A missing piece is the answer and no failure, since few users need them all.
pub fn run(global: &Global) -> Result<Reply> {
    let mut checks = global.open()?.doctor();
    for text in checks.iter_mut().flat_map(|it| it.fix.iter_mut().chain([&mut it.detail])) {
        *text = Advice::reword(text, advice);
    }
    Ok(Reply::new(Report { checks }))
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
