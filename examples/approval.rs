//! An approval step: show a plan, and write exactly that plan or nothing.

use gixedit::{Change, Edit, Engine, Plan, Reason, Result};

/// A real host would show the diff to its user.
fn is_approved(plan: &Plan) -> bool {
    print!("{}", plan.diff());
    plan.files().iter().all(|file| file.change() != Change::Deleted)
}

fn main() -> Result<()> {
    let engine = Engine::in_memory([("a.py", "x = 1\n")])?;
    assert!(!is_approved(&engine.prepare(&Edit::delete("a.py").into())?));

    let request = Edit::replace("a.py", "x = 1", "x = 2").into();
    let plan = engine.prepare(&request)?;
    assert!(is_approved(&plan));

    // Someone changes the file while the user is reading, so the approval no longer holds.
    engine.apply(&Edit::append("a.py", "y = 1").into())?;
    assert_eq!(engine.apply_plan(&plan).err().map(|error| error.reason()), Some(Reason::Stale));

    let plan = engine.prepare(&request)?;
    if is_approved(&plan) {
        engine.apply_plan(&plan)?;
    }
    assert_eq!(engine.read("a.py")?, b"x = 2\ny = 1\n");
    Ok(())
}

#[test]
fn it_runs() -> Result<()> {
    main()
}
