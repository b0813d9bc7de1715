//! A Jupyter notebook as cells, without its images.

use std::fmt::Write;

use serde_json::Value;

/// How many lines of each output are shown.
const OUTPUT_LINES: usize = 30;

pub fn is_named_so(path: &str) -> bool {
    path.trim().to_ascii_lowercase().ends_with(".ipynb")
}

/// `None` unless `json` is a notebook. A cell without an id is named by its index.
pub fn cells(json: &str) -> Option<String> {
    let notebook: Value = serde_json::from_str(json.trim_start_matches('\u{feff}')).ok()?;
    let mut text = String::new();
    for (index, cell) in notebook["cells"].as_array()?.iter().enumerate() {
        let id = cell["id"].as_str().map_or_else(|| format!("cell-{index}"), str::to_owned);
        let kind = cell["cell_type"].as_str().unwrap_or("code");
        let _ = writeln!(text, "<cell id={id:?} type={kind:?}>");
        text.extend(joined(&cell["source"]).lines().flat_map(|line| [line, "\n"]));
        for output in cell["outputs"].as_array().into_iter().flatten() {
            let output = output_text(output);
            let mut lines = output.lines();
            text += "<output>\n";
            text.extend(lines.by_ref().take(OUTPUT_LINES).flat_map(|line| [line, "\n"]));
            if let more @ 1.. = lines.count() {
                let _ = writeln!(text, "[{more} more lines]");
            }
            text += "</output>\n";
        }
        text += "</cell>\n";
    }
    Some(text)
}

fn output_text(output: &Value) -> String {
    if let Some(name) = output["ename"].as_str() {
        return format!("{name}: {}", joined(&output["evalue"]));
    }
    let forms = output["data"].as_object().into_iter().flatten();
    let shown = forms.map(|(media_type, content)| match media_type.as_str() {
        "text/plain" => joined(content).trim_end().to_owned() + "\n",
        other => format!("[{other} left out]\n"),
    });
    joined(&output["text"]) + &shown.collect::<String>()
}

/// A notebook stores a text whole, or as a list of its lines.
fn joined(text: &Value) -> String {
    let pieces = text.as_array().map_or(std::slice::from_ref(text), Vec::as_slice);
    pieces.iter().filter_map(Value::as_str).collect()
}
