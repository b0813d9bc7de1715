//! Prints one line for each public item in the rustdoc JSON file that it is given.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args().nth(1).ok_or("name a rustdoc JSON file")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // The compiler adds unstable markers of its own, which nobody can rely on.
    let is_promised = |line: &String| !line.contains("Freeze") && !line.contains("UnsafeUnpin");
    api.items().map(ToString::to_string).filter(is_promised).for_each(|line| println!("{line}"));
    Ok(())
}
