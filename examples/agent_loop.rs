//! An agent's loop: apply the model's reply, and hand any refusal back to it.
//!
//! The model here is a script that misremembers a line, and then uses the refusal to get it right.

use gixedit::{Engine, Receipt, Request, Result, ToolError};

const ATTEMPTS: usize = 3;

/// A real model would be sent `refusal.to_json()` as the tool's result.
fn ask_model(refusal: Option<&ToolError>) -> String {
    let old = match refusal.and_then(ToolError::nearest) {
        Some(nearest) => nearest.text,
        None => "timeout = 20\n".to_owned(),
    };
    format!("client.py\n<<<<<<< SEARCH\n{old}=======\ntimeout = 60\n>>>>>>> REPLACE\n")
}

fn edit_until_it_lands(engine: &Engine) -> Result<Receipt> {
    let attempt = |reply: String| engine.apply(&Request::parse(reply)?);
    let mut result = attempt(ask_model(None));
    for _ in 1..ATTEMPTS {
        // A refusal has changed nothing, so there is nothing to clean up.
        let Err(refusal) = &result else { break };
        println!("{refusal}");
        result = attempt(ask_model(Some(refusal)));
    }
    result
}

fn main() -> Result<()> {
    let engine = Engine::in_memory([("client.py", "retries = 3\ntimeout = 30\n")])?;
    print!("{}", edit_until_it_lands(&engine)?.diff);
    assert_eq!(engine.read("client.py")?, b"retries = 3\ntimeout = 60\n");
    Ok(())
}

#[test]
fn it_runs() -> Result<()> {
    main()
}
